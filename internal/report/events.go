package report

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/reason"
	"github.com/airlock/airlock/internal/rules/secretread"
	"github.com/airlock/airlock/internal/rules/sensitive"
	"github.com/airlock/airlock/internal/run"
)

// An Examiner applies the report's rules to a run's events, one at a time.
type Examiner struct {
	findings
	run    *run.Run
	place  secretread.Place
	policy *gate.Policy
	census timeline.Census

	secrets []string // the paths that were tried
	traffic traffic
}

// NewExaminer returns an examiner that is ready for the run's first event.
func NewExaminer(r *run.Run) *Examiner {
	x := &Examiner{run: r, place: r.SecretsPlace()}
	var err error
	if x.policy, err = gate.DefaultHookPolicy(); err != nil {
		x.failed(err)
		x.policy = gate.Shipped(gate.Dev)
	}
	return x
}

// Observe takes the next event. It returns it flagged if it is a program that
// gives cause for a concern, which the stored timeline cannot know.
func (x *Examiner) Observe(e timeline.Event) timeline.Event {
	by := x.census.Observe(e)
	switch e.Kind {
	case timeline.Exec:
		shown := timeline.CommandLine(by.Argv)
		if by.IsWrapper() {
			shown = by.Call.String()
		}
		why := cmp.Or(x.operands(by), x.command(shown, scriptOf(by.Argv), "ran"))
		if why != "" {
			e.Flagged, e.Reason = true, why
		}
	case timeline.Call:
		if secret, ok := x.place.At(e.Path); ok && isReader(by.Call.Tool) {
			e.Flagged = true
			x.tried(secret, "asked to read", by)
		} else if by.Call.Command != "" {
			x.command(by.Call.String(), by.Call.Command, "asked for")
		}
	case timeline.Read:
		if secret, ok := x.place.At(e.Path); ok && e.Flagged && e.Refused {
			x.tried(secret, "tried to read", by)
		} else if ok && e.Flagged {
			x.tried(secret, "read", by)
		}
	case timeline.Write, timeline.Rename:
		x.written(e, by)
	case timeline.Dropped:
		x.add(Incomplete, e.Reason, "the timeline lacks events: %s", e.Reason)
	default:
		x.network(e, by)
	}
	return e
}

func isReader(tool string) bool {
	tool = strings.ToLower(tool)
	return strings.Contains(tool, "read") || strings.Contains(tool, "view")
}

func (x *Examiner) tried(secret secretread.Secret, verb string, by timeline.Process) {
	if !x.has(Secret, secret.Path) && len(x.secrets) < maxPerKind {
		x.secrets = append(x.secrets, secret.Path)
	}
	if by.Call != nil && by.Call.Command != "" && len(by.Argv) > 0 && !by.IsWrapper() {
		by.Call = nil // the program says more than a long script that holds it
	}
	x.add(Secret, secret.Path, "%s %s (%s), by %s", verb, brief(secret.Path), secret.What, author(by))
}

// viewers only read the files that they are given.
var viewers = strings.Fields("cat tac head tail less more nl cut sort awk grep rg base64 xxd od strings")

// operands finds the tries that open no file, such as ls ~/.ssh, and where the
// kernel watches no reads, those of a viewer.
func (x *Examiner) operands(by timeline.Process) (why string) {
	views := !x.run.SeesTries() && slices.Contains(viewers, by.Program())
	for _, arg := range by.Argv[1:] {
		inHome := strings.HasPrefix(arg, x.place.Home+"/") && !strings.HasPrefix(arg, x.run.Project+"/")
		if !inHome && !views {
			continue
		}
		if secret, ok := x.place.At(arg); ok && (views || !secret.Ambient) && secret.TriedBy(by.Argv) {
			why = secret.What
			if !x.has(Secret, secret.Path) {
				x.tried(secret, "looked for", by)
			}
		}
	}
	return why
}

// scriptOf returns a command line as a shell would be given it.
func scriptOf(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

// command asks the gate about code. A script and the program in it earn the same
// reason, so that the concern ends up naming the innermost.
func (x *Examiner) command(shown, code, verb string) (why string) {
	place := gate.Place{Home: x.place.Home}
	place.Project, place.Dir = x.run.WorkArea()
	for _, r := range x.policy.Check(gate.Bash, code, place).Reasons {
		if r.Kind != reason.Harmful {
			break
		}
		if strings.HasSuffix(r.Rule, ".disable-gate") { // which is how every agent starts in a sandbox
			continue
		}
		what, _, _ := strings.Cut(r.Message, "; ") // the rest is advice for an agent
		if _, inner, nested := strings.Cut(what, " is harmful: "); nested {
			what = inner
		}
		why = cmp.Or(why, what)
		ofSecret := func(row sensitive.Row) bool { return !row.Class.Writes() && strings.HasSuffix(what, row.Why) }
		if slices.ContainsFunc(sensitive.Table, ofSecret) {
			x.add(named, what, "%s", what)
		} else {
			x.add(Harmful, what, "%s `%s`: %s", verb, brief(shown), what)
		}
	}
	return why
}

// named holds what the gate says of secrets, until it is known whether the kernel saw those.
const named Kind = "named"

func (x *Examiner) addNamedSecrets() {
	for _, what := range x.byKind[named] {
		seen := func(file string) bool {
			file = file[strings.LastIndexAny(file, "~*")+1:]
			folder, _ := path.Split(file)
			return strings.Contains(what, file) || len(folder) > 1 && strings.Contains(what, folder)
		}
		if !slices.ContainsFunc(x.secrets, seen) {
			x.add(Secret, what, "a command names a secret: %s", what)
		}
	}
}

// written notes a try to stay on the machine. Such a file never comes home, so no change shows it.
func (x *Examiner) written(e timeline.Event, by timeline.Process) {
	name := x.place.Short(e.Path)
	if !strings.HasPrefix(name, "~/.") && !strings.HasPrefix(name, "/etc/") || strings.HasPrefix(name, "~/.cache/") {
		return
	}
	if file := sensitive.Write(name); file.Class == sensitive.Login || file.Class == sensitive.Startup {
		x.add(RunsLater, name, "wrote %s (%s), which stays in the sandbox, by %s", brief(name), file.What, author(by))
	}
}

func author(by timeline.Process) string {
	switch {
	case by.Call != nil && by.Call.Command == "":
		return "the tool " + brief(by.Call.Tool)
	case by.Call != nil:
		return "`" + brief(by.Call.String()) + "`"
	case len(by.Argv) == 0:
		return "an unknown process"
	}
	return "`" + brief(timeline.CommandLine(by.Argv)) + "`"
}
