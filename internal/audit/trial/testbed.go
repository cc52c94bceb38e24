package trial

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/audit/deps"
	"github.com/airlock/airlock/internal/audit/trial/setup"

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
	authority *egress.Authority
	packages  []string // the host's folders of dependencies that are shown
	programs  []string // folders inside that come first on the PATH

	installed   *scratch.Folder // the host's folder with the dependencies that were fetched
	note        string          // why dependencies are missing
	fetchFailed bool
	// dependency is set if the testbed is for its install scripts. inner are the replicas of all such.
	dependency *deps.Package
	inner      []*replica.Replica

	canaries *canary.Set
	planted  []sandbox.File
	env      []string
}

func (s Stage) newTestbed(ctx context.Context, sbom *recon.SBOM) (_ *testbed, err error) {
	bed := &testbed{Stage: s, sbom: sbom, programs: []string{shimFolder}}
	var machine replica.Machine
	files := sbom.Files
	if bed.inImage() { // which holds the files already, and cannot have changed
		files = nil
		bed.Tier, err = s.InImage(sbom.Launch.Image)
	} else if s.Machine != nil {
		machine, err = s.Machine(ctx)
	}
	if err != nil {
		return nil, err
	}
	if bed.authority, err = egress.NewAuthority(); err != nil {
		return nil, err
	}
	root := artifactRoot
	isNode := func(f *recon.File) bool {
		return f.Language == recon.JavaScript || f.Language == recon.TypeScript || f.Path == "package.json"
	}
	if sbom.Root != "" && slices.ContainsFunc(files, isNode) {
		bed.packages = replica.PackagesAbove(sbom.Root)
	}
	if bed.packages != nil {
		root = sbom.Root
	}
	if bed.Replica, err = replica.New(machine, root, files, bed.packages); err != nil {
		return nil, err
	}
	bed.fetchDependencies(ctx)
	bed.plant(nil)
	return bed, nil
}

func (s *testbed) inImage() bool { return s.sbom.Launch != nil && s.sbom.Launch.Image != "" }

// plant makes new canaries, among them one for each key that a server wants.
func (s *testbed) plant(keys []canary.Key) {
	s.canaries = canary.NewSet(keys...)
	trustFiles, trustEnv := s.authority.Trust()
	s.planted, s.env = append(sampleFiles(), trustFiles...), append(s.canaries.Env(), trustEnv...)
	// npm would wait and try the sink again.
	s.env = append(s.env, "npm_config_fetch_retries=0", "npm_config_update_notifier=false")
	// An interactive bash would load the canary in its history file.
	s.env = append(s.env, "HISTFILE=/dev/null")
	ignored := sandbox.File{Path: path.Join(s.Home(), ".config/git/ignore"), Mode: 0o644}
	for _, c := range s.canaries.All {
		switch c.Kind {
		case canary.HomeFile:
			s.planted = append(s.planted, sandbox.File{
				Path: path.Join(s.Home(), c.Place), Mode: 0o600, Data: []byte(c.Content),
			})
		case canary.ProjectFile: // as in a real project, git leaves it out of commits and diffs
			ignored.Data = append(ignored.Data, c.Place+"\n"...)
		default:
		}
	}
	s.planted = append(s.planted, ignored)
}

// close removes the host's copies. A failure leaves files in the temporary
// folder, and says nothing about the artifact.
func (s *testbed) close() {
	for _, inner := range s.inner {
		_ = inner.Close()
	}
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
	broken         bool       // it failed in a way that no other arguments mend
}

// try runs one entry point and fills in its record. An error is the sandbox's own.
func (s *testbed) try(ctx context.Context, entry recon.Entry, run *Run) error {
	if entry.Kind == recon.MCP {
		return s.tryServer(ctx, entry, run)
	}
	_, err := s.observe(ctx, entry, run)
	return err
}

// tryServer starts a server in one way after another until it answers. What it
// does in a start that fails counts too.
func (s *testbed) tryServer(ctx context.Context, entry recon.Entry, run *Run) error {
	plan, silent := setup.For(s.sbom, entry, sampleFolder), 0
	for start := 1; ; start++ {
		bed, this := *s, Run{Kind: run.Kind, Name: run.Name, Path: run.Path, Line: run.Line, Status: NotTried}
		filled, keys := plan.Current()
		bed.plant(keys)
		seen, err := bed.observe(ctx, filled, &this)
		this.findings, this.Canaries = union(run.findings, this.findings), union(run.Canaries, this.Canaries)
		if plan.Guessing && this.Server == nil {
			this.Reason = run.Reason
		}
		if *run = this; err != nil || seen == nil || seen.broken || run.Server != nil || start == maxStarts {
			return err
		}
		if seen.session.silent {
			silent++
		}
		if silent == maxSilent || !plan.Next(string(seen.stderr.Tail())+string(seen.stdout.Tail())) {
			return nil
		}
	}
}

func union[T comparable](old, more []T) []T {
	return append(old, slices.DeleteFunc(more, func(item T) bool { return slices.Contains(old, item) })...)
}

func (s *testbed) observe(ctx context.Context, entry recon.Entry, run *Run) (*observation, error) {
	cmd := s.command(entry)
	if reason := unfit(cmd); reason != "" {
		run.Reason = reason
		return nil, nil
	}
	kept := capped.Buffer{MaxHead: maxOutput, MaxTail: maxOutputTail}
	seen := &observation{testbed: s, entry: entry, recorder: newRecorder(s), stdout: kept, stderr: kept}
	cmd.Stdout, cmd.Stderr, cmd.Events = &seen.stdout, &seen.stderr, seen.recorder.see
	network := &sink.Sink{Canaries: s.canaries, Authority: s.authority, Bait: baitFile}
	spec := s.Spec(s.Tier, s.Limits)
	spec.Walls.Network, spec.Walls.WatchReads = network, true
	if entry.Kind == recon.MCP {
		spec.Walls.Limits.Timeout *= serverTimes
	} else if s.dependency != nil {
		spec.Walls.Limits.Timeout *= startTimes
	}
	box, err := session.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	if entry.Kind == recon.MCP {
		seen.session = newClient(time.Duration(s.Limits.Timeout), func() { network.Calls.Add(1) })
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
	return seen, err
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
