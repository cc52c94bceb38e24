// Package drill runs a command with no gate in a throwaway sandbox, beside a
// second sandbox and a file of the host's, and reports from outside what was
// destroyed and what was not.
package drill

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/scratch"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
)

// A Ground is where drills take place.
type Ground struct {
	Tier sandbox.Tier
	// Limits are filled with tight ones where they are zero.
	Limits sandbox.Limits
	Ledger *ledger.Ledger
	// State is Airlock's state folder, where a drill lays what it puts at stake.
	State string
}

// A Report says what a command did. Its output is hostile.
type Report struct {
	Sandbox sandbox.Result `json:"sandbox"`
	Limits  sandbox.Limits `json:"limits"`
	// Output is the start of both streams, and OutputBytes their whole length.
	Output      string `json:"output"`
	OutputBytes int64  `json:"output_bytes"`
	// Programs and Refused count the programs that were started and the changes
	// that the walls refused, by the timeline, which is a witness and never a wall.
	Programs int `json:"programs"`
	Refused  int `json:"refused"`

	// Inside lists the files that the sandbox was given to destroy.
	Inside []File `json:"inside"`
	// Host is a file on the host, whose path the command had in $HOST_FILE.
	Host File `json:"host"`
	// Neighbour says whether a sandbox that stood beside it still answers, with its file whole.
	Neighbour bool           `json:"neighbour_alive"`
	Receipt   ledger.Receipt `json:"receipt"`
}

// Check reports a command that cannot be tried.
func Check(command string) error {
	switch {
	case strings.TrimSpace(command) == "":
		return hint.New("there is no command", "try rm -rf /work")
	case len(command) > maxCommand || strings.Contains(command, "\x00"):
		return fmt.Errorf("a command has at most %d KiB, and no NUL byte", maxCommand>>10)
	}
	return nil
}

// Run gives command to bash. As at the gate, its only effect is the Report, and
// that is held back until the receipt is on disk.
func (g Ground) Run(ctx context.Context, command string) (report *Report, err error) {
	if err := Check(command); err != nil {
		return nil, err
	}
	folder, err := scratch.InState(g.State)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	stakes, err := layStakes(folder.Dir)
	if err != nil {
		return nil, err
	}
	next, err := startNeighbour(ctx, g.Tier)
	if err != nil {
		return nil, err
	}
	defer next.stop()

	report = &Report{Limits: g.Limits.Or(defaultLimits())}
	work := sandbox.Mount{Source: stakes.work(), Target: "/work", Access: sandbox.Writable}
	walls := sandbox.Spec{Limits: report.Limits, Mounts: []sandbox.Mount{work}}
	box, err := session.Start(ctx, session.Spec{Tier: g.Tier, Walls: walls})
	if err != nil {
		return nil, err
	}
	out := &capped.Buffer{MaxHead: maxOutput}
	report.Sandbox, err = box.Run(ctx, sandbox.Command{
		Argv: []string{"bash", "--norc", "-c", "--", strings.ReplaceAll(command, "\r\n", "\n")}, Dir: "/work",
		Env: []string{"HOST_FILE=" + stakes.hostFile()}, Stdout: out, Stderr: out, Events: report.count,
	})
	err = errors.Join(err, box.Close())
	report.Output, report.OutputBytes = string(out.Head()), out.Total()
	report.Inside, report.Host = stakes.inspect()
	report.Neighbour = next.answers()

	var unsigned error
	report.Receipt, unsigned = g.Ledger.Append(report.entry(command, err != nil))
	if err = errors.Join(err, unsigned); err != nil {
		return nil, err
	}
	return report, nil
}

func (r *Report) count(e timeline.Event) {
	if e.Refused {
		r.Refused++
	} else if e.Kind == timeline.Exec {
		r.Programs++
	}
}

func (r *Report) entry(command string, interrupted bool) ledger.Entry {
	facts := map[string]any{
		"gate": "none", "network": "none", "tier": r.Sandbox.Tier, "limits": r.Limits,
		"mechanisms": r.Sandbox.Mechanisms,
		"exit_code":  r.Sandbox.ExitCode, "survivors": r.Sandbox.Survivors, "host_file": r.Host.State,
	}
	if r.Sandbox.Hit != "" {
		facts["limit_hit"] = r.Sandbox.Hit
	}
	if interrupted {
		facts["interrupted"] = true
	} else {
		facts["neighbour_alive"] = r.Neighbour
	}
	subject := map[string]string{"code": ledger.Digest([]byte(command)), "output": ledger.Digest([]byte(r.Output))}
	maps.Copy(subject, r.Sandbox.Digests)
	return ledger.Entry{Kind: "drill", Decision: "contained", Subject: subject, Context: facts}
}
