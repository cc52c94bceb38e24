// Package doctor finds out what this machine can enforce, by trying it.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// Status is how a check came out.
type Status string

// The outcomes of a check.
const (
	OK      Status = "ok"
	Limited Status = "limited" // Airlock works, and could do more
	Failed  Status = "failed"  // Airlock cannot run a command
)

// A Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Cure   string `json:"cure,omitempty"`
}

// A Report is the result of [Examine]. It is ready if no check failed.
type Report struct {
	Ready  bool    `json:"ready"`
	Checks []Check `json:"checks"`
}

// probeLimits sets every limit, so that the result names every mechanism.
var probeLimits = sandbox.Limits{
	Memory: 512 * sandbox.MiB, CPUs: 1, PIDs: 64, Disk: 64 * sandbox.MiB, Timeout: sandbox.Duration(2 * time.Minute),
}

// companions lists the host's programs that some features call.
var companions = []struct{ program, use, cure string }{
	{"git", "brings commits home", "install git"},
	{"micromamba", "installs the language versions that a project pins",
		"see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"},
}

// Examine runs every check. Each tier is tried with a real sandbox. The doors
// read their own settings, so the caller brings any fault that they found.
func Examine(ctx context.Context, settingsFault error) Report {
	report := Report{Ready: true, Checks: []Check{checkState()}}
	chosen, _, err := tiers.Choice{}.Resolve()
	if err = cmp.Or(err, settingsFault); err != nil {
		report.Checks = append(report.Checks, fromError("settings", Failed, err))
	} else {
		report.Checks = append(report.Checks, Check{
			Name: "settings", Status: OK, Detail: "optional, in " + settings.Path(),
		})
	}
	for _, tier := range tiers.All() {
		report.Checks = append(report.Checks, checkTier(ctx, tier, chosen != nil && tier.Name() == chosen.Name())...)
	}
	for _, c := range companions {
		if path, err := exec.LookPath(c.program); err == nil {
			report.Checks = append(report.Checks, Check{Name: c.program, Status: OK, Detail: path})
		} else {
			report.Checks = append(report.Checks, Check{c.program, Limited, "not on PATH; it " + c.use, c.cure})
		}
	}
	for _, check := range report.Checks {
		report.Ready = report.Ready && check.Status != Failed
	}
	return report
}

func fromError(name string, status Status, err error) Check {
	detail, cure := hint.Split(err)
	return Check{name, status, detail, cure}
}

func checkState() Check {
	dir, err := state.Dir()
	if err == nil {
		_, err = ledger.Open(dir)
	}
	if err != nil {
		return fromError("state", Failed, err)
	}
	return Check{Name: "state", Status: OK, Detail: dir}
}

func checkTier(ctx context.Context, tier sandbox.Tier, isDefault bool) []Check {
	var said strings.Builder
	result, err := sandbox.Run(ctx, tier, sandbox.Spec{Limits: probeLimits},
		sandbox.Command{Argv: []string{"true"}, Env: sandbox.Environ(""), Stderr: &said})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("a sandbox was built, but true ended with %d in it: %s", result.ExitCode,
			strings.TrimSpace(said.String()))
	}
	switch {
	case err != nil && isDefault:
		return []Check{fromError(tier.Name(), Failed, err)}
	case err != nil:
		return []Check{fromError(tier.Name(), Limited, err)}
	}

	detail := "a sandbox ran"
	if isDefault {
		detail += "; this is the default tier"
	}
	ran := Check{Name: tier.Name(), Status: OK, Detail: detail}
	if own, ok := tier.(interface{ Describe() (detail, lack string) }); ok {
		detail, ran.Cure = own.Describe()
		if ran.Detail += "; " + detail; ran.Cure != "" {
			ran.Status = Limited
		}
	}
	var held []string
	for _, limit := range []sandbox.Limit{sandbox.Memory, sandbox.PIDs, sandbox.CPUs, sandbox.Disk, sandbox.Timeout} {
		held = append(held, fmt.Sprintf("%s by %s", limit, result.Mechanisms[limit]))
	}
	limits := Check{Name: tier.Name() + " limits", Status: OK, Detail: strings.Join(held, ", ")}
	if result.Mechanisms[sandbox.Memory] == "watchdog" {
		limits.Status = Limited
		limits.Cure = "no cgroup is delegated, so a fast hog can pass the memory limit for a moment; on cgroup v2, " +
			"start Airlock as: " +
			"systemd-run --user --scope -p Delegate=yes airlock ..."
	}
	return []Check{ran, limits}
}
