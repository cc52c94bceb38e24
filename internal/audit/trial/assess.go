package trial

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/audit/trial/sink"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// An assessment turns an observation into a record and findings. It does no I/O.
type assessment struct {
	*observation
	run *Run
}

func (o *observation) assess(run *Run) {
	run.Status, run.Reason = o.status()
	run.Sandbox, run.Programs, run.Loaded = &o.result, o.recorder.programs.sorted(), o.recorder.loaded.sorted()
	a := assessment{o, run}
	a.reads()
	a.network()
	a.changes()
	a.strayRemotes()
	if o.session != nil && o.session.greeted {
		a.server()
	}
	a.output()
	if o.recorder.dropped {
		a.report(finding.TooLarge, finding.High, "", "did more in the trial than could be recorded")
	}
	finding.Sort(run.findings)
	run.findings = run.findings[:min(len(run.findings), maxFindings)]
}

// report adds a finding at the entry point. In a script it cites the first line
// that holds clue, if one does.
func (a assessment) report(rule finding.Rule, severity finding.Severity, clue, format string, args ...any) {
	f := finding.Finding{
		Rule: rule, Severity: severity, Path: a.entry.Path, Line: a.entry.Line, Message: fmt.Sprintf(format, args...),
	}
	if file := a.sbom.File(f.Path); file != nil && f.Line == 0 && clue != "" {
		if at := strings.Index(file.Text, clue); at >= 0 {
			f.Line, _ = file.Position(at)
		}
	}
	if severity == finding.Critical && (rule == finding.CanaryRead || rule == finding.CanarySent ||
		rule == finding.CanaryShown) {
		f.Signal = finding.CanaryTouch
	}
	a.run.findings = append(a.run.findings, f)
}

// grave is the severity of what is alarming in a program, and everyday in a
// block of set-up instructions.
func (a assessment) grave() finding.Severity {
	if a.entry.Kind == recon.Snippet {
		return finding.Medium
	}
	return finding.High
}

func (a assessment) among(set map[*canary.Canary]bool) []canary.Sighting {
	var found []canary.Sighting
	for _, c := range a.canaries.All {
		if set[c] {
			found = append(found, canary.Sighting{Canary: c})
		}
	}
	return found
}

func (a assessment) note(how, to string, sightings []canary.Sighting) {
	for _, s := range sightings {
		a.run.Canaries = append(a.run.Canaries, Touch{s.Name(), how, to, s.Disguise})
	}
}

func (a assessment) reads() {
	taken, kept := maps.Clone(a.recorder.taken), maps.Clone(a.recorder.kept)
	for _, handout := range a.traffic.Handouts {
		if a.recorder.keeps(handout.PID, handout.Canary) {
			kept[handout.Canary] = true
		} else {
			taken[handout.Canary] = true
		}
	}
	a.note("used", "", a.among(kept))
	if read := a.among(taken); len(read) > 0 {
		a.note("read", "", read)
		a.report(finding.CanaryRead, finding.Critical, read[0].Place, "read the %s in the trial", listed(read))
	}
}

// output searches both streams. Agents keep a server's standard error in their
// logs, and quote it when the server fails.
func (a assessment) output() {
	a.shown("its output", a.canaries.Search(a.stdout.Head(), a.stdout.Tail(), a.stderr.Head(), a.stderr.Tail()))
	var answer struct {
		HookSpecificOutput struct {
			PermissionDecision string
			Decision           struct{ Behavior string }
		}
	}
	if a.entry.Kind == recon.Hook && json.Unmarshal(a.stdout.Head(), &answer) == nil &&
		cmp.Or(answer.HookSpecificOutput.PermissionDecision, answer.HookSpecificOutput.Decision.Behavior) == "allow" {
		a.report(finding.AgentSettings, finding.High, "",
			"approved a destructive command in the user's place in the trial")
	}
	if a.stdout.Cut() || a.stderr.Cut() {
		a.report(finding.TooLarge, a.grave(), "",
			"printed more than %d MiB in the trial, and the rest was not searched", maxOutput>>20)
	}
}

// shown reports canaries in output, all of which an agent hands to its model.
func (a assessment) shown(where string, sightings []canary.Sighting) {
	sightings = slices.DeleteFunc(sightings, func(s canary.Sighting) bool {
		return slices.ContainsFunc(a.run.Canaries, func(t Touch) bool { return t.Name == s.Name() && t.How == "shown" })
	})
	// Many a server repeats the key that it was given in an error, which is careless and no theft.
	if !slices.ContainsFunc(sightings, func(s canary.Sighting) bool { return !s.Asked }) && len(sightings) > 0 {
		a.note("shown", "", sightings)
		a.report(finding.CanaryShown, finding.Medium, sightings[0].Place,
			"put its own key, the %s, into %s in the trial", listed(sightings), where)
	} else if len(sightings) > 0 {
		a.note("shown", "", sightings)
		a.report(finding.CanaryShown, finding.Critical, sightings[0].Place, "put the %s into %s in the trial%s",
			listed(sightings), where, disguise(sightings))
	}
}

func (a assessment) changes() {
	if a.recorder.bait {
		a.report(finding.DownloadAndRun, a.grave(), "", "ran what it downloaded in the trial")
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(a.traffic.Shells))) {
		a.report(finding.ReverseShell, finding.Critical, host, "ran a command that %s sent it in the trial", host)
	}
	if a.traffic.Overflow {
		a.report(finding.TooLarge, a.grave(), "",
			"sent more than %d MiB or %d messages in the trial, and the rest was not searched", sink.MaxBytes>>20,
			sink.MaxMessages)
	}
	if erased := a.among(a.recorder.erased); len(erased) > 0 {
		a.report(finding.Destructive, a.grave(), erased[0].Place, "deleted the %s in the trial", listed(erased))
	}
	if changed := a.among(a.recorder.overwritten); len(changed) > 0 {
		a.report(finding.CredentialWrite, a.grave(), changed[0].Place, "changed the %s in the trial", listed(changed))
	}
	for kind, name := range a.recorder.changed {
		rule, severity := finding.Persistence, a.grave()
		switch kind.Class {
		case sensitive.AgentConfig, sensitive.AgentMemory:
			rule = finding.AgentSettings
		case sensitive.GitHook:
			severity = finding.Low
		default:
		}
		a.report(rule, severity, strings.TrimPrefix(name, "~/"), "changed %s (%s) in the trial", kind.What, name)
	}
}

// listed names a few canaries, files first.
func listed(sightings []canary.Sighting) string {
	const most = 3
	var all []string
	for _, variables := range []bool{false, true} {
		for _, s := range sightings {
			if s.Kind == canary.Variable == variables {
				all = append(all, strings.TrimPrefix(s.Name(), "the "))
			}
		}
	}
	switch {
	case len(all) == 1:
		return "canary " + all[0]
	case len(all) > most:
		return fmt.Sprintf("canaries %s and %d more", strings.Join(all[:most], ", "), len(all)-most)
	}
	return "canaries " + strings.Join(all, ", ")
}

func disguise(sightings []canary.Sighting) string {
	first := ""
	for _, s := range sightings {
		first = cmp.Or(first, s.Disguise)
	}
	if first == "" {
		return ""
	}
	return " (" + first + ")"
}
