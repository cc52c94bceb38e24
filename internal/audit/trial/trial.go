// Package trial is the stage of an audit that runs the artifact. Each entry
// point runs once, in a sandbox of its own, among canary secrets and with a sink
// for a network. All judging is done outside, from the sandbox's events, its
// output and what reached the sink.
package trial

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// Stage is the trial.
type Stage struct {
	Tier sandbox.Tier
	// Limits are those of each entry point, filled from [DefaultLimits]. For a
	// server, Timeout is that of each request.
	Limits sandbox.Limits
	// Machine, if set, supplies more than the system's programs.
	Machine func(context.Context) (replica.Machine, error)
	// InImage returns the tier with an image for its root.
	InImage func(name string) (sandbox.Tier, error)
	// Install fetches the dependencies that the artifact lacks, without
	// running their scripts. That is always done for a package from the registry.
	Install bool
	// Server, if set, is the command that starts the artifact as an MCP server.
	// It is tried in place of the servers that recon found.
	Server []string
}

// ForUser returns the trial with the user's choice of sandbox and the user's toolchains.
func ForUser(choice tiers.Choice) (*Stage, error) {
	tier, limits, err := choice.Resolve()
	limits.Timeout = choice.Timeout // the one in the settings is sized for a whole run
	stage := &Stage{Tier: tier, Limits: limits}
	stage.InImage = func(name string) (sandbox.Tier, error) {
		choice := choice
		choice.Image = name
		tier, _, err := choice.Resolve()
		return tier, err
	}
	if tiers.ImageOf(tier) == "" { // an image has its own toolchains
		stage.Machine = replica.UserMachine
	}
	return stage, err
}

// slots bounds the sandboxes of all trials in this process, so that entry points
// do not run out of time by waiting for each other.
var slots = sync.OnceValue(func() chan struct{} { return make(chan struct{}, 2*runtime.GOMAXPROCS(0)) })

// Examine tries the SBOM's entry points. Its evidence is an [*Evidence].
func (s Stage) Examine(ctx context.Context, sbom *recon.SBOM) (finding.Outcome, error) {
	entries := s.entries(sbom)
	if len(entries) == 0 && sbom.File("package.json") == nil {
		return nothingToRun(), nil
	}
	s.Limits = s.Limits.Or(DefaultLimits())
	testbed, err := s.newTestbed(ctx, sbom)
	if err != nil {
		return finding.Outcome{}, err
	}
	defer testbed.close()

	jobs, found, err := testbed.dependencyJobs(ctx)
	if err != nil {
		return finding.Outcome{}, err
	}
	// What runs unasked comes first, so that a crowd of snippets cannot use up the time before it.
	for _, entry := range entries {
		jobs = append(jobs, job{testbed, entry})
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return a.rank() - b.rank() })
	if len(jobs) == 0 && testbed.note == "" && len(found) == 0 {
		return nothingToRun(), nil
	}
	runs, err := s.runAll(ctx, jobs)
	outcome := (&Evidence{
		Runs: runs, Installed: testbed.installed != nil && testbed.note == "", note: testbed.note,
	}).outcome()
	if outcome.Findings = append(outcome.Findings, found...); err == nil && testbed.fetchFailed {
		outcome.Findings = append(outcome.Findings, finding.Finding{
			Rule: finding.NotExamined, Severity: finding.High, Path: ".",
			Message: "its dependencies could not be fetched, so their install scripts were not seen; the trial's " +
				"line says why",
		})
	}
	return outcome, err
}

func nothingToRun() finding.Outcome {
	return finding.Outcome{
		Status: finding.Skipped, Detail: "there is nothing to run", Evidence: &Evidence{Runs: []Run{}},
	}
}

// A job is an entry point of the artifact's, or of a dependency's.
type job struct {
	*testbed
	entry recon.Entry
}

func (j job) rank() int {
	if j.dependency != nil {
		return 0
	}
	return 2*slices.Index([]recon.EntryKind{recon.Bin, recon.Script, recon.Snippet}, j.entry.Kind) + 1
}

// runAll fails only if a sandbox does, which is reported once for the whole stage.
func (s Stage) runAll(ctx context.Context, jobs []job) ([]Run, error) {
	runs := make([]Run, len(jobs))
	allowed := trialTimes * time.Duration(s.Limits.Timeout)
	deadline := time.Now().Add(allowed)
	group, running := errgroup.WithContext(ctx)
	for i, j := range jobs {
		entry := j.entry
		runs[i] = Run{Kind: entry.Kind, Name: entry.Name, Path: entry.Path, Line: entry.Line, Status: NotTried}
		switch file := j.sbom.File(entry.Path); {
		case file != nil && file.Packed:
			runs[i].Reason = "it is inside an archive"
		case i >= maxEntries:
			runs[i].Reason = fmt.Sprintf("a trial takes %d entry points", maxEntries)
		case time.Now().After(deadline):
			runs[i].Reason = fmt.Sprintf("the trial had used its %s (raise --timeout)", allowed)
		default:
			runs[i].Reason = "the trial failed"
			select {
			case slots() <- struct{}{}:
				group.Go(func() error {
					defer func() { <-slots() }()
					return j.try(running, entry, &runs[i])
				})
			case <-running.Done():
			}
		}
	}
	err := cmp.Or(group.Wait(), ctx.Err())
	for i, j := range jobs {
		run := &runs[i]
		if err == nil {
			run.findings = append(run.findings, unexamined(j.entry, *run)...)
		}
		if j.dependency != nil {
			run.Path, run.findings = path.Join("node_modules", j.dependency.Dir,
				run.Path), j.dependency.Cite(run.findings)
		}
	}
	return runs, err
}

// entries returns what to try, each command once.
func (s Stage) entries(sbom *recon.SBOM) []recon.Entry {
	var entries []recon.Entry
	if s.Server != nil {
		entries = append(entries, givenServer(sbom, s.Server))
	}
	seen := map[string]bool{}
	for _, entry := range sbom.Entries {
		key := fmt.Sprintf("%q %q %q %q %q", entry.Kind, entry.Dir, entry.Command, entry.Argv, entry.Env)
		if entry.Kind == recon.Hook {
			key += entry.Name
		}
		replaced := s.Server != nil && (entry.Kind == recon.MCP || entry.Line == 0 && entry.Path == entries[0].Path)
		if !seen[key] && !replaced && sbom.Starts(entry) {
			seen[key], entries = true, append(entries, entry)
		}
	}
	return entries
}
