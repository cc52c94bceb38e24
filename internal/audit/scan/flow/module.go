package flow

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/form"
)

// A module is a file of the artifact that has been read as code.
type module struct {
	scope   *scope
	output  *value
	setting Setting
	running bool
}

// exports returns what importing the module gives.
func (mod *module) exports() *value {
	holder := mod.scope.names["module"]
	if holder == nil || holder.fields["exports"] == nil {
		return &value{fields: mod.scope.names}
	}
	exports := holder.fields["exports"]
	return &value{
		fields: exports.fields, fn: exports.fn, texts: exports.texts, ref: exports.ref, items: exports.items,
		marks: exports.ownMarks(),
	}
}

// load reads a file as code, once for each setting in which it runs.
func (m *machine) load(file *recon.File, language recon.Language) *module {
	key := file.Path + "\x00" + string(language)
	if mod := m.modules[key]; mod != nil && (mod.running || mod.setting >= m.setting) {
		return mod
	}
	return m.runFile(file, language, nil)
}

// runFile reads a file as a script that is given arguments.
func (m *machine) runFile(file *recon.File, language recon.Language, args []*value) *module {
	mod := &module{scope: newScope(nil), output: &value{}, setting: max(m.setting, Scripted)}
	if m.nesting >= maxNesting {
		return mod // it is read later, as a unit of its own
	}
	key := file.Path + "\x00" + string(language)
	if old := m.modules[key]; old != nil {
		if old.running || m.steps < 0 && old.setting >= mod.setting {
			return old
		}
		m.steps -= (stepsPerByte + 1) * len(file.Text) // only the first reading adds to the budget
	}
	m.modules[key] = mod
	switch language {
	case recon.JavaScript, recon.TypeScript:
		exports := &value{fields: map[string]*value{}}
		mod.scope.names["exports"], mod.scope.names["module"] = exports, &value{fields: map[string]*value{"exports": exports}}
	case recon.Shell:
		mod.scope.setPositional(args)
	}
	outer := m.frame
	m.frame = frame{
		site: &site{file: file, language: language, dir: m.dir}, scope: mod.scope, setting: mod.setting,
		stdin: m.stdin.plus(mix(args...).marks), nesting: m.nesting + 1,
	}
	mod.running = true
	mod.output = m.interpret(file.Text)
	mod.running, m.frame = false, outer
	return mod
}

func (m *machine) importModule(name string) *value {
	ref := canonical(strings.TrimPrefix(name, "node:"))
	file := m.findModule(name)
	if file == nil {
		return &value{ref: ref}
	}
	language := file.Language
	if language != recon.TypeScript {
		language = m.language // whatever its name ends in
	}
	exports := m.load(file, language).exports()
	if m.language == recon.Python {
		exports.ref = ref // for its submodules, and in case it only shadows a library
	}
	return exports
}

// findModule returns the artifact's file that an import names, or nil.
func (m *machine) findModule(name string) *recon.File {
	dir := path.Dir(m.file.Path)
	if m.language != recon.Python {
		if rest, ok := strings.CutPrefix(name, ArtifactRoot); ok {
			dir, name = ".", "."+rest
		}
		if !strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".json") {
			return nil
		}
		base := path.Join(dir, name)
		return m.firstFile(base, base+".js", base+".ts", base+".cjs", base+".mjs",
			strings.TrimSuffix(base, ".js")+".ts", base+"/index.js", base+"/index.ts")
	}
	relative := strings.ReplaceAll(strings.TrimLeft(name, "."), ".", "/")
	for ; ; dir = path.Dir(dir) {
		base := path.Join(dir, relative)
		if file := m.firstFile(base+".py", base+"/__init__.py",
			path.Join(dir, "lib", relative)+".py"); file != nil && file != m.file || dir == "." || dir == "/" {
			return file
		}
	}
}

func (m *machine) firstFile(paths ...string) *recon.File {
	for _, name := range paths {
		if file := m.sbom.File(name); file != nil && file.Text != "" {
			return file
		}
	}
	return nil
}

// execute reads a string as code, and gives what it prints.
func (m *machine) execute(n *form.Node, language recon.Language, code *value) *value {
	var outputs []*value
	for _, source := range code.alternatives() {
		if !strings.Contains(source, unknown) && code.marks.has(decoded) || startsStatement(source, language) {
			m.runs(n, code)
		}
		if source == unknown {
			continue
		}
		if m.nesting >= maxNesting || m.steps < -baseSteps {
			m.report(n, finding.ShallowScan, always(finding.Medium), nil,
				"runs code that the analysis could not follow")
			break
		}
		outer := m.frame
		inner := *m.site
		if inner.language = language; inner.pinned == nil {
			inner.pinned = n
		}
		if language != outer.language {
			m.scope = newScope(nil)
		}
		m.site, m.gap, m.result, m.nesting = &inner, code.marks, nil, m.nesting+1
		outputs = append(outputs, m.interpret(source))
		m.frame = outer
	}
	return merge(outputs...)
}

// startsStatement reports whether an unknown part of source is code, not data.
// In a shell script that is seen when the part turns out to be a command's name.
func startsStatement(source string, language recon.Language) bool {
	if language == recon.Shell {
		return source == unknown
	}
	return strings.HasPrefix(source, unknown) || strings.Contains(source, "\n"+unknown) ||
		strings.Contains(source, ";"+unknown)
}
