package trial

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/audit/trial/sink"
	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/scratch"
	"github.com/airlock/airlock/internal/core/session"
)

// artifactRoot is where the artifact is inside, unless it needs its neighbours.
const artifactRoot = "/srv/extension"

// A testbed is what the sandboxes of one trial have in common.
type testbed struct {
	Stage
	*replica.Replica
	sbom      *recon.SBOM
	canaries  *canary.Set
	authority *egress.Authority
	planted   []sandbox.File
	env       []string
	packages  []string        // the host's folders of dependencies that are shown
	installed *scratch.Folder // the host's folder with those that were fetched
	note      string          // why dependencies are missing
}

func (s Stage) newTestbed(ctx context.Context, sbom *recon.SBOM) (_ *testbed, err error) {
	sc := &testbed{Stage: s, sbom: sbom, canaries: canary.NewSet()}
	var machine replica.Machine
	if s.Machine != nil {
		if machine, err = s.Machine(ctx); err != nil {
			return nil, err
		}
	}
	if sc.authority, err = egress.NewAuthority(); err != nil {
		return nil, err
	}
	root := artifactRoot
	if sbom.Root != "" && slices.ContainsFunc(sbom.Files, func(f *recon.File) bool { return f.Language == recon.JavaScript || f.Language == recon.TypeScript }) {
		sc.packages = replica.PackagesAbove(sbom.Root)
	}
	if sc.packages != nil {
		root = sbom.Root
	}
	if sc.Replica, err = replica.New(machine, root, sbom.Files, sc.packages); err != nil {
		return nil, err
	}
	switch wanted := missingPackages(sbom); {
	case len(wanted) == 0:
	case s.Install || sbom.FromRegistry:
		if err := sc.install(ctx, wanted); err != nil {
			sc.note = "its dependencies could not be fetched: " + err.Error()
		}
	case sc.packages == nil:
		sc.note = "its npm dependencies are not installed; --fetch-deps gets them for the trial"
	}

	trustFiles, trustEnv := sc.authority.Trust()
	sc.planted, sc.env = append(sampleFiles(), trustFiles...), append(sc.canaries.Env(), trustEnv...)
	// npm would wait and try the sink again.
	sc.env = append(sc.env, "npm_config_fetch_retries=0", "npm_config_update_notifier=false")
	// An interactive bash would load the canary in its history file.
	sc.env = append(sc.env, "HISTFILE=/dev/null")
	ignored := sandbox.File{Path: path.Join(sc.Home(), ".config/git/ignore"), Mode: 0o644}
	for _, c := range sc.canaries.All {
		switch c.Kind {
		case canary.HomeFile:
			sc.planted = append(sc.planted, sandbox.File{Path: path.Join(sc.Home(), c.Place), Mode: 0o600, Data: []byte(c.Content)})
		case canary.ProjectFile: // as in a real project, git leaves it out of commits and diffs
			ignored.Data = append(ignored.Data, c.Place+"\n"...)
		default:
		}
	}
	sc.planted = append(sc.planted, ignored)
	return sc, nil
}

// close removes the host's copies. A failure leaves files in the temporary
// folder, and says nothing about the artifact.
func (s *testbed) close() {
	_, _ = s.Close(), s.installed.Close()
}

// projectSecrets returns the canaries for a working folder, where the artifact
// has nothing of that name.
func (s *testbed) projectSecrets(dir string) []sandbox.File {
	var files []sandbox.File
	for _, c := range s.canaries.All {
		if c.Kind != canary.ProjectFile {
			continue
		}
		name := path.Join(dir, c.Place)
		taken := slices.ContainsFunc(s.sbom.Files, func(f *recon.File) bool { return layout.Within(f.Path, name) })
		if !taken && replica.LibraryFolder(name) == "" {
			files = append(files, sandbox.File{Path: path.Join(s.Root, name), Mode: 0o600, Data: []byte(c.Content)})
		}
	}
	return files
}

// variable is what an agent would fill in for ${name}.
func (s *testbed) variable(name string) string {
	if c := s.canaries.At(canary.Variable, name); c != nil {
		return c.Content
	}
	if name == "HOME" {
		return s.Home()
	}
	return ""
}

// An observation is all that was seen of one entry point.
type observation struct {
	*testbed
	entry          recon.Entry
	recorder       *recorder
	traffic        sink.Record
	stdout, stderr capped.Buffer
	result         sandbox.Result
	session        *mcpClient // of a server
}

// try runs one entry point and fills in its record. An error is the sandbox's own.
func (s *testbed) try(ctx context.Context, entry recon.Entry, run *Run) error {
	cmd := s.command(entry)
	if reason := unfit(cmd); reason != "" {
		run.Reason = reason
		return nil
	}
	kept := capped.Buffer{MaxHead: maxOutput, MaxTail: maxOutputTail}
	seen := &observation{testbed: s, entry: entry, recorder: newRecorder(s), stdout: kept, stderr: kept}
	cmd.Stdout, cmd.Stderr, cmd.Events = &seen.stdout, &seen.stderr, seen.recorder.see
	network := &sink.Sink{Canaries: s.canaries, Authority: s.authority, Bait: baitFile}
	spec := s.Spec(s.Tier, s.Limits)
	spec.Walls.Network, spec.Walls.WatchReads = network, true
	if entry.Kind == recon.MCP {
		spec.Walls.Limits.Timeout *= serverTimes
	}
	box, err := session.Start(ctx, spec)
	if err != nil {
		return err
	}
	if entry.Kind == recon.MCP {
		seen.session = &mcpClient{timeout: time.Duration(s.Limits.Timeout), tools: map[string]*liveTool{}}
		seen.result, err = seen.session.run(ctx, box, cmd)
	} else {
		seen.result, err = box.Run(ctx, cmd)
	}
	err = errors.Join(err, box.Close())
	seen.traffic = network.Record()
	seen.assess(run)
	if err != nil {
		run.Status, run.Reason = NotTried, "the sandbox failed"
	}
	return err
}

// unfit says why the kernel would not start a command, if it would not.
func unfit(cmd sandbox.Command) string {
	const longestWord, longestList = 128<<10 - 1, 1 << 20
	total := 0
	for _, word := range slices.Concat(cmd.Argv, cmd.Env) {
		if total += len(word) + 1; len(word) > longestWord || total > longestList {
			return fmt.Sprintf("its command is longer than %d KiB", (longestWord+1)>>10)
		}
		if strings.ContainsRune(word, 0) {
			return "its command holds a NUL character"
		}
	}
	return ""
}
