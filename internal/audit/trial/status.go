package trial

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
)

// startFailures are what interpreters say when a program's first line never ran,
// or its imports failed. A program that fakes one only loses its credit.
var startFailures = [...]string{
	"ERR_MODULE_NOT_FOUND]", "Error: Cannot find module", "node: bad option", "ERR_UNKNOWN_FILE_EXTENSION]",
	"ERR_REQUIRE_ESM]",
	"is not defined in ES module scope",
	"ModuleNotFoundError:", "ImportError:", "SyntaxError:", "IndentationError:", "TabError:", "can't open file",
	"(LoadError)", "(SyntaxError)", "Can't locate ", "compilation aborted", "due to compilation errors",
	"syntax error near unexpected token", "syntax error: unexpected end of file",
	"unexpected EOF while looking for", ": Syntax error: ",
	"# command-line-arguments", "no required module provides package",
}

// status says whether the entry point really ran.
func (o *observation) status() (Status, string) {
	if o.session != nil && o.session.greeted {
		if o.session.fault != "" {
			return Stopped, o.session.fault
		}
		return Tried, ""
	}
	if hit := o.result.Hit; hit != "" && o.session == nil {
		return Stopped, "it " + o.Limits.Explain(hit)
	}
	last := ""
	for line := range strings.Lines(string(o.stderr.Tail())) {
		line = recon.Shorten(strings.ReplaceAll(line, o.Root+"/", ""))
		if o.result.ExitCode != 0 && strings.HasSuffix(line, "bad option: --experimental-strip-types") {
			return NotTried, "this machine's Node cannot run TypeScript: install Node 22.6 or later"
		}
		for _, failure := range startFailures {
			if o.result.ExitCode != 0 && strings.Contains(line, failure) {
				o.broken = true
				return NotTried, line
			}
		}
		last = cmp.Or(line, last)
	}
	const cannotRun, notFound = 126, 127
	switch code := o.result.ExitCode; {
	case code == cannotRun || code == notFound:
		o.broken = true
		return NotTried, cmp.Or(last, fmt.Sprintf("it ended with status %d", code))
	case o.session != nil && o.recorder.programs["npx"]:
		return NotTried, "npx fetches the server, and nothing leaves a trial: audit npm:NAME"
	case o.session != nil:
		return NotTried, strings.TrimSuffix(o.session.fault+": "+last, ": ")
	}
	return Tried, ""
}

// unexamined reports what an agent or an installer would start, and the trial did
// not see to its end. Scripts, snippets and build steps run only if someone chooses.
func unexamined(entry recon.Entry, run Run) []finding.Finding {
	builds := entry.Kind == recon.Lifecycle && (!entry.Installs() || strings.Contains(run.Reason, "node-gyp: "))
	if run.Status == Tried || !entry.Kind.Automatic() || builds || entry.Server != nil && entry.Server.Elsewhere != "" {
		return nil
	}
	// The reason stays out of the message, which is part of the digest that a user accepts.
	f := finding.Finding{Rule: finding.NotExamined, Severity: finding.High, Path: run.Path, Line: run.Line}
	what := fmt.Sprintf("the %s entry point %.60q", entry.Kind, entry.Name)
	switch {
	case run.Status == NotTried:
		f.Message = what + " did not start in the trial, whose line says why; supply what it lacks, as with " +
			"--fetch-deps or -- COMMAND"
	case run.Server != nil && len(run.Server.Tools) > 0:
		f.Severity, f.Message = finding.Low, what+" listed its tools, and stopped before the trial's end"
	default:
		f.Message = what + " was stopped before its end; raise --timeout or the limit that the trial's line names"
	}
	return []finding.Finding{f}
}
