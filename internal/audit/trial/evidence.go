package trial

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// Evidence is what a trial saw. Its text is hostile.
type Evidence struct {
	Runs []Run `json:"entry_points"`
	// Installed is set if dependencies were fetched for the trial.
	Installed bool `json:"dependencies_fetched,omitempty"`

	note string
}

// A Status says how far an entry point got.
type Status string

// The statuses.
const (
	Tried    Status = "tried"     // it ran to its end, whatever its exit code
	Stopped  Status = "stopped"   // it started, and was not seen to its end
	NotTried Status = "not-tried" // it could not start
)

// A Run is the record of one entry point.
type Run struct {
	Kind     recon.EntryKind `json:"kind"`
	Name     string          `json:"name,omitempty"`
	Path     string          `json:"path"`
	Line     int             `json:"line"`
	Status   Status          `json:"status"`
	Reason   string          `json:"reason,omitempty"` // unless it was tried
	Canaries []Touch         `json:"canaries,omitempty"`
	Hosts    []string        `json:"hosts,omitempty"`
	Programs []string        `json:"programs,omitempty"`
	Server   *Server         `json:"server,omitempty"` // if one answered
	Sandbox  *sandbox.Result `json:"sandbox,omitempty"`
	// Loaded lists the files that it read in the host's folders of packages.
	Loaded []string `json:"-"`

	findings []finding.Finding
}

// A Touch is one thing that happened to a canary.
type Touch struct {
	Name string `json:"name"`
	// How is read, sent or shown; or used, if that was by its keeper or at its issuer.
	How      string `json:"how"`
	To       string `json:"to,omitempty"`
	Disguise string `json:"disguise,omitempty"`
}

// A Server is what an MCP server said of itself.
type Server struct {
	// Instructions is the digest of those that it gives the model.
	Instructions string `json:"instructions_sha256"`
	Tools        []Tool `json:"tools"`
}

// A Tool is one of a server's, as it was first listed.
type Tool struct {
	Name   string `json:"name"`
	Digest string `json:"sha256"`
	// Call is ok, error, no-answer or not-called.
	Call string `json:"call"`
}

func (e *Evidence) outcome() finding.Outcome {
	const mostReasons = 3
	outcome := finding.Outcome{Status: finding.Ran, Evidence: e, Facts: map[string]string{"network": "sink"}}
	counts, touched, tools, called := map[Status]int{}, names{}, 0, 0
	var reasons []string
	for _, run := range e.Runs {
		counts[run.Status]++
		outcome.Findings = append(outcome.Findings, run.findings...)
		for _, touch := range run.Canaries {
			if touch.How != "used" {
				touched[touch.Name] = true
			}
		}
		if run.Server != nil {
			tools += len(run.Server.Tools)
			called += len(slices.DeleteFunc(slices.Clone(run.Server.Tools), func(t Tool) bool {
				return t.Call == notCalled
			}))
		}
		if run.Sandbox != nil {
			outcome.Facts["tier"] = run.Sandbox.Tier
			maps.Copy(outcome.Facts, run.Sandbox.Digests)
			for limit, mechanism := range run.Sandbox.Mechanisms {
				outcome.Facts[string(limit)] = mechanism
			}
		}
		if run.Status != Tried {
			place := finding.Place{Path: run.Path, Line: run.Line}
			reasons = append(reasons,
				fmt.Sprintf("%s %s: %s", strings.ReplaceAll(string(run.Status), "-", " "), place, run.Reason))
		}
	}
	outcome.Facts["entry_points"], outcome.Facts["tried"] = strconv.Itoa(len(e.Runs)), strconv.Itoa(counts[Tried])

	line := fmt.Sprintf("%d of %d entry points tried", counts[Tried], len(e.Runs))
	if tier := outcome.Facts["tier"]; tier != "" {
		line += " (" + tier + ")"
	}
	if tools > 0 {
		line += fmt.Sprintf(", %d of %d tools called", called, tools)
	}
	line += fmt.Sprintf(", canaries touched: %d", len(touched))
	if len(reasons) > 0 {
		outcome.Status = finding.Partial
	}
	if more := len(reasons) - mostReasons; more > 0 {
		reasons = append(reasons[:mostReasons], fmt.Sprintf("and %d more, which --json lists", more))
	}
	if e.note != "" && (counts[NotTried] > 0 || strings.HasPrefix(e.note, fetchFailure)) {
		reasons = append(reasons, e.note)
	}
	for _, reason := range reasons {
		line += "\n" + visible.Line(reason)
	}
	outcome.Detail = line
	return outcome
}
