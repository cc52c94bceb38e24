package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/report"
	"github.com/airlock/airlock/internal/run"
)

// summaryNames is how many hosts or files a summary names.
const summaryNames = 5

// outcomeDocument is what run and resume print with --json.
func outcomeDocument(o *run.Outcome, found report.Report) any {
	last := o.Run.Last()
	return struct {
		Run     string     `json:"run"`
		ID      string     `json:"id"`
		Name    string     `json:"name,omitempty"`
		Status  run.Status `json:"status"`
		Project string     `json:"project"`
		sandbox.Result
		Network      string             `json:"network"`
		Limits       sandbox.Limits     `json:"limits"`
		Changes      *run.Changes       `json:"changes"`
		Timeline     timeline.Totals    `json:"timeline"`
		FlaggedHosts []string           `json:"flagged_hosts,omitempty"`
		RefusedHosts []string           `json:"refused_hosts,omitempty"`
		Unshown      []string           `json:"not_shown,omitempty"`
		Languages    []toolchain.Choice `json:"languages,omitempty"`
		Receipts     []int64            `json:"receipts"`
		report.Report
	}{
		o.Run.ID, o.Run.ID, o.Run.Name, o.Run.Status(), o.Run.Project, o.Result,
		last.Network, last.Limits, last.Changes, last.Totals, o.Flagged, o.Refused, o.Unshown,
		o.Languages, last.Receipts, found,
	}
}

// printSummary closes a session. Even a quiet one says which limit it hit.
func printSummary(w io.Writer, o *run.Outcome, found report.Report, quiet bool) {
	colours, last, ref := paletteFor(w), o.Run.Last(), o.Run.Ref()
	var text strings.Builder
	row := func(label, value string) {
		fmt.Fprintf(&text, "  %s %s\n", colours.dim(fmt.Sprintf("%-8s", label)), value)
	}
	if o.Hit != "" {
		fmt.Fprintf(&text, "airlock: %s\n", colours.red("the run "+last.Limits.Explain(o.Hit)))
	}
	if o.Survivors > 0 {
		fmt.Fprintf(&text, "airlock: %s\n",
			colours.red(fmt.Sprintf("%d of the sandbox's processes outlived it; please report this", o.Survivors)))
	}
	if quiet {
		fmt.Fprint(w, text.String())
		return
	}

	ending := fmt.Sprintf("exited with %d", o.ExitCode)
	if last.Error != "" {
		ending = "was cut short"
	}
	fmt.Fprintf(&text, "airlock: run %s %s after %s\n", colours.bold(ref), ending, roundedDuration(o.Duration))
	row("sandbox", fmt.Sprintf("%s, network %s%s", last.Tier, last.Network,
		describeMechanisms(last.Limits, o.Mechanisms)))
	if digest := o.Digests["image"]; digest != "" {
		row("image", digest)
	}
	if len(o.Flagged) > 0 {
		row("flagged", colours.yellow(firstFew(o.Flagged)))
	}
	if len(o.Refused) > 0 {
		row("refused", colours.yellow(firstFew(o.Refused)))
	}
	for _, path := range o.Unshown {
		word, _ := syntax.Quote(path, syntax.LangBash) // fails only on a NUL, which no path has
		row("missing", colours.yellow(visible.Line(path+" is not shown inside; add --mount "+word)))
	}
	if len(o.Masked) > 0 {
		row("masked", firstFew(o.Masked)+colours.dim("  (--secrets keep gives the real values)"))
	}
	if dropped := last.Totals.Dropped; dropped > 0 {
		row("timeline", colours.yellow(fmt.Sprintf("full: %d events were dropped", dropped)))
	}
	for _, concern := range found.First(summaryConcerns) {
		row("look at", colours.yellow(concern.Message))
	}
	if more := len(found.Concerns) - summaryConcerns; more > 0 {
		row("", fmt.Sprintf("and %d more: airlock report %s", more, ref))
	}
	next := "airlock review " + ref + colours.dim("  (or diff, apply, timeline)")
	if changes := last.Changes; changes != nil {
		row("changes", describeRunChanges(*changes, colours))
		if changes.Empty() {
			next = "airlock timeline " + ref
		}
		if changes.Empty() && o.Run.HasCaches() {
			row("caches", "later runs start from this one's after airlock apply "+ref)
		}
	}
	row("next", next)
	fmt.Fprint(w, text.String())
}

// describeMechanisms groups the limits by what held them.
func describeMechanisms(limits sandbox.Limits, mechanisms map[sandbox.Limit]string) string {
	held := make(map[string][]string)
	for _, limit := range []struct {
		name sandbox.Limit
		text string
	}{
		{sandbox.Memory, limits.Memory.String() + " memory"},
		{sandbox.CPUs, fmt.Sprintf("%g CPUs", limits.CPUs)},
		{sandbox.PIDs, fmt.Sprintf("%d pids", limits.PIDs)},
		{sandbox.Disk, limits.Disk.String() + " disk"},
		{sandbox.Timeout, limits.Timeout.String()},
	} {
		if mechanism := mechanisms[limit.name]; mechanism != "" {
			held[mechanism] = append(held[mechanism], limit.text)
		}
	}
	var text string
	for _, mechanism := range slices.Sorted(maps.Keys(held)) {
		text += "; " + strings.Join(held[mechanism], ", ") + " by " + visible.Line(mechanism)
	}
	return text
}

func describeRunChanges(c run.Changes, colours palette) string {
	var parts []string
	add := func(count int, one, many string) {
		if count > 0 {
			parts = append(parts, plural.Count(count, one, many))
		}
	}
	add(c.Added-c.Moved, "added", "added")
	add(c.Modified, "modified", "modified")
	add(c.Moved, "moved", "moved")
	add(c.Deleted-c.Moved, "deleted", "deleted")
	if c.Flagged > 0 {
		parts[len(parts)-1] += colours.yellow(fmt.Sprintf(" (%d flagged)", c.Flagged))
	}
	add(c.Branches, "branch with new commits", "branches with new commits")
	add(c.Ignored, "ignored file", "ignored files")
	add(c.Skipped, "not compared", "not compared")
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

func firstFew(hosts []string) string {
	text := visible.Line(strings.Join(hosts[:min(len(hosts), summaryNames)], ", "))
	if len(hosts) > summaryNames {
		text += " and more"
	}
	return text
}

func roundedDuration(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < time.Minute:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}
