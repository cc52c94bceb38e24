// Package flow follows data from its source to a sink through shell, Python,
// JavaScript and TypeScript, across functions and files.
//
// It is an abstract interpreter over package form. A value remembers the
// strings that it may be, the library object that it stands for, and marks that
// say where it came from. Every branch is taken and every function is entered.
// Code in a string that is handed to an interpreter is read in its turn.
package flow

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/form"
	"github.com/airlock/airlock/internal/audit/scan/light"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// A Setting says how code comes to run, which decides how much it weighs.
type Setting uint8

// The settings, lightest first.
const (
	Cautionary Setting = iota // shown in a document as something not to do
	Documented                // shown in a document, where the user sees it before it runs
	Scripted                  // in a file that the agent may run unread
	Automatic                 // runs without anyone choosing to run it
)

// A Unit is a piece of code: a file, a block in a document, or a declared command.
type Unit struct {
	File     *recon.File
	Language recon.Language
	Setting  Setting
	// Source starts on Line of File. It is empty for the whole file, or if the
	// unit is the command Argv.
	Source string
	Line   int
	Argv   []string
	// Dir is the folder that the code takes for its own.
	Dir string
	// Instructs marks a hook whose output the agent takes as context in every session.
	Instructs bool
}

// A Hit is a finding with the column at which to start its excerpt.
type Hit struct {
	finding.Finding
	Column int
}

// A machine holds what all units share.
type machine struct {
	ctx      context.Context
	sbom     *recon.SBOM
	hits     []Hit
	steps    int               // what is left of the budget
	repeats  int               // what is left for reading functions again
	awaited  map[string]bool   // paths that were read or run before anything was written to them
	disk     map[string]*value // what has been written, by path
	modules  map[string]*module
	pending  []*closure // functions to enter if nothing calls them
	expenses map[*form.Node]expense
	logins   map[login]bool // credential files that were used to log in to their own service
	counter  int            // names temporary files

	frame
}

// A frame is the state of the code that is running. It is saved and restored as a whole.
type frame struct {
	*site
	scope     *scope
	setting   Setting
	stdin     *value
	gap       marks   // of the unknown parts of the string that is being read as code
	result    **value // where a return puts its value
	branches  int     // how many conditions the code is under
	calls     int
	inCallees int // steps that the functions it called have taken
	nesting   int
}

// A site says where lowered code came from.
type site struct {
	file        *recon.File
	language    recon.Language
	dir         string
	linesBefore int
	pinned      *form.Node // if set, everything is cited here: the code was in a string
	workdir     string     // after cd
	verified    bool       // a checksum or a signature has been checked
	socket      *value     // what a shell has opened on a file descriptor
}

// Analyze reads units in order. Put the heaviest settings first: a file that
// they start is read in their setting.
func Analyze(ctx context.Context, sbom *recon.SBOM, units []Unit) []Hit {
	m := &machine{ctx: ctx, sbom: sbom, disk: map[string]*value{}, awaited: map[string]bool{}, logins: map[login]bool{}}
	m.pass(units)
	// One script may stage a secret or a download in a file for one that was read before it.
	for name, content := range m.disk {
		if m.awaited[name] && content.marks.hasClear(credential, environment, secret, download, decoded) {
			m.pass(units)
			break
		}
	}
	m.excuseLogins()
	return m.hits
}

func (m *machine) pass(units []Unit) {
	m.modules, m.expenses = map[string]*module{}, map[*form.Node]expense{}
	documents := map[string]*scope{} // the blocks of a document build on one another
	for _, unit := range units {
		if m.ctx.Err() != nil {
			return
		}
		m.steps, m.repeats = baseSteps, baseSteps/2
		m.frame = frame{
			site:    &site{file: unit.File, language: unit.Language, dir: unit.Dir, linesBefore: unit.Line - 1},
			setting: unit.Setting, stdin: &value{},
		}
		start := &form.Node{Line: 1}
		if unit.Setting == Automatic {
			m.stdin = m.marked(start, local, "what the agent passes to it")
		}
		if unit.Source != "" && unit.File.Language != recon.Markdown {
			m.pinned = start // the lines of a string in a manifest are not the file's
		}
		key := unit.File.Path + "\x00" + string(unit.Language)
		if documents[key] == nil {
			documents[key] = newScope(nil)
		}
		m.scope = documents[key]
		output := &value{}
		switch {
		case unit.Argv != nil:
			m.pinned = start
			output = m.command(start, literals(unit.Argv))
		case unit.Source != "":
			output = m.interpret(unit.Source)
		default:
			m.load(unit.File, unit.Language)
		}
		if from := output.marks.find(download); from != nil && unit.Instructs &&
			!sensitive.HostOf(from.what).IsLocal() {
			m.report(start, finding.PromptInjection, always(finding.High), from,
				"gives the agent whatever %s serves", describe(sensitive.HostOf(from.what)))
		}
		m.enterPending()
	}
}

// interpret reads source in the current frame, and gives what it prints.
func (m *machine) interpret(source string) *value {
	if m.nesting == 0 || m.pinned == nil {
		m.steps += stepsPerByte * len(source)
		m.repeats += len(source) / bytesPerRepeat
	} else {
		m.steps -= len(source)
	}
	var tree *form.Node
	var err error
	whole := true
	switch m.language {
	case recon.Shell:
		tree, err = form.Shell(source)
	case recon.Python:
		tree, err = form.Python(source)
	case recon.JavaScript, recon.TypeScript:
		tree, whole, err = form.JavaScript(source)
	}
	if tree == nil || !whole {
		m.readLightly(source, tree != nil)
	}
	if err != nil && m.setting >= Scripted && m.pinned == nil || form.MayStillRun(err) {
		severity := finding.Low
		if form.MayStillRun(err) {
			severity = finding.High
		}
		m.report(&form.Node{Line: 1}, finding.ShallowScan, always(severity), nil,
			"could not be read as %s, so only the lighter rules were applied: %v", m.language, err)
	}
	if tree != nil {
		return m.eval(tree)
	}
	if m.language == recon.Shell || m.language == recon.Recipe {
		m.interpretLines(source)
	}
	return &value{}
}

// interpretLines reads each line by itself, as a shell would up to the first error.
func (m *machine) interpretLines(source string) {
	outer := m.site
	defer func() { m.site = outer }()
	start, number := 0, 0
	var command strings.Builder
	for line := range strings.Lines(source) {
		number++
		if command.WriteString(line); strings.HasSuffix(line, "\\\n") {
			continue
		}
		text := strings.TrimPrefix(strings.TrimLeft(command.String(), " \t@-"), "RUN ")
		if text != "\n" && m.ctx.Err() == nil {
			if tree, err := form.Shell(text); err == nil {
				here := *outer
				here.language, here.linesBefore = recon.Shell, outer.linesBefore+start
				m.site = &here
				m.eval(tree)
			}
		}
		command.Reset()
		start = number
	}
}

// readLightly goes by what stands close together, which in a bundle means nothing.
func (m *machine) readLightly(source string, parsed bool) {
	if parsed && m.file.IsBundle() {
		return
	}
	for _, hit := range light.Scan(m.language, source) {
		weight := weights{hit.Severity - 1, hit.Severity, hit.Severity}
		if m.file.IsBundle() {
			weight = always(min(hit.Severity, finding.High)) // nothing else has read it
		}
		m.report(&form.Node{Line: hit.Line, Column: hit.Column}, hit.Rule, weight, nil, "%s", hit.Message)
	}
}

// weights gives a finding's severity in each setting.
type weights struct{ documented, scripted, automatic finding.Severity }

func always(severity finding.Severity) weights { return weights{severity, severity, severity} }

func (w weights) in(setting Setting) finding.Severity {
	return [...]finding.Severity{min(w.documented, finding.Low), w.documented, w.scripted, w.automatic}[setting]
}

type position struct {
	finding.Place
	column int
}

func (m *machine) place(n *form.Node) position {
	if m.pinned != nil {
		n = m.pinned
	}
	return position{finding.Place{Path: m.file.Path, Line: m.linesBefore + n.Line}, n.Column}
}

// report records a finding at n. from is the mark that led to it, if any.
func (m *machine) report(n *form.Node, rule finding.Rule, weight weights, from *mark, format string, args ...any) {
	here := m.place(n)
	hit := Hit{Finding: finding.Finding{
		Rule: rule, Severity: weight.in(m.setting), Path: here.Path, Line: here.Line,
	}, Column: n.Column}
	hit.Message = strings.ReplaceAll(fmt.Sprintf(format, args...), unknown, "…")
	if m.pinned != nil {
		hit.Column = m.pinned.Column
	}
	if m.setting == Cautionary {
		hit.Message = "shows, as a warning, code that " + hit.Message
	}
	if from != nil && from.isFaint() {
		if from.origin == assembled {
			return
		}
		hit.Severity, hit.Message = min(hit.Severity,
			finding.Medium), hit.Message+", if a long chain of calls passes it on"
	}
	if from != nil && m.crossesBundle(from, here) {
		hit.Severity, hit.Message = min(hit.Severity, finding.Low), hit.Message+", if a bundle's libraries pass it on"
	}
	if from != nil && from.at.Place != here.Place {
		hit.Source = new(from.at.Place)
	}
	m.hits = append(m.hits, hit)
}

// crossesBundle reports whether a flow rests on guesses and joins distant parts of
// a bundle. Its libraries share helpers, through which everything seems to reach
// everything. A credential file has no such innocent reader.
func (m *machine) crossesBundle(from *mark, to position) bool {
	source := m.sbom.File(from.at.Path)
	if from.origin == credential || from.guesses == 0 || !m.file.IsBundle() && !source.IsBundle() {
		return false
	}
	distance := source.Offset(from.at.Line, from.at.column) - m.file.Offset(to.Line, to.column)
	return source != m.file || max(distance, -distance) > maxBundleDistance
}

// bundled returns the artifact's file that a path in its code names, or nil.
func (m *machine) bundled(name string) *recon.File {
	if rest, ok := strings.CutPrefix(name, ArtifactRoot); ok {
		return m.sbom.File(path.Clean("." + rest))
	}
	if gap := strings.LastIndex(name, unknown); gap >= 0 {
		name = "." + name[gap+len(unknown):]
	}
	if path.IsAbs(name) {
		return nil
	}
	if file := m.sbom.File(path.Join(m.dir, name)); file != nil {
		return file
	}
	return m.sbom.File(path.Join(path.Dir(m.file.Path), name))
}
