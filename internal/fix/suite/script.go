package suite

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A scriptStep is one simple command of a shell script.
type scriptStep struct {
	// words are as the shell reads them, with their quotes.
	words []string
	// within names the scripts of package.json that lead to it.
	within []string
	// needed says that the next step runs only if this one succeeds.
	needed bool
}

// rewrite changes the step's words. Those that are new get quotes.
func (s *scriptStep) rewrite(change func([]string) []string) {
	old := s.words
	s.words = change(slices.Clone(old))
	for i, word := range s.words {
		if !slices.Contains(old, word) {
			s.words[i] = quoted(word)
		}
	}
}

func quoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// shellCommand runs steps as a package manager would, with the project's programs first on PATH.
func shellCommand(root string, steps []scriptStep) []string {
	return []string{"sh", "-c", "PATH=" + quoted(path.Join(root, "node_modules/.bin")) + `:$PATH; ` + joined(steps)}
}

func joined(steps []scriptStep) string {
	var script strings.Builder
	for i, step := range steps {
		if i > 0 && steps[i-1].needed {
			script.WriteString(" && ")
		} else if i > 0 {
			script.WriteString("; ")
		}
		script.WriteString(strings.Join(step.words, " "))
	}
	return script.String()
}

// A manifest is what matters here of package.json.
type manifest struct {
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]json.RawMessage
}

func readManifest(project fs.FS) (m manifest) {
	_ = json.Unmarshal([]byte(Read(project, "package.json")), &m) // the package manager says what is wrong
	return m
}

// scriptOf returns what a command such as npm test or sh -c runs, if that is
// only a row of simple commands.
func scriptOf(project fs.FS, argv []string) ([]scriptStep, bool) {
	if has(project, ".pnp.cjs") { // only Yarn can find its programs
		return nil, false
	}
	e := expansion{scripts: readManifest(project).Scripts}
	if len(argv) == 3 && argv[0] == "sh" && argv[1] == "-c" {
		return e.result(e.parse(argv[2]))
	}
	name, ok := e.scriptCalled(argv)
	return e.result(ok && e.call(name))
}

// An expansion follows scripts that call each other.
type expansion struct {
	scripts map[string]string
	steps   []scriptStep
	calls   int
	within  []string
}

func (e *expansion) result(ok bool) ([]scriptStep, bool) { return e.steps, ok && len(e.steps) > 0 }

func (e *expansion) scriptCalled(argv []string) (name string, ok bool) {
	argv = slices.DeleteFunc(slices.Clone(argv), func(word string) bool {
		return word == "run" || word == "run-script" || word == "-s" || word == "--silent"
	})
	if len(argv) != 2 || !slices.Contains([]string{"npm", "pnpm", "yarn"}, argv[0]) {
		return "", false
	}
	return argv[1], e.scripts[argv[1]] != ""
}

func (e *expansion) call(name string) bool {
	if e.calls++; e.calls > maxScriptCalls {
		return false
	}
	for _, each := range []string{"pre" + name, name, "post" + name} {
		if script := e.scripts[each]; script != "" {
			e.within = append(e.within, each)
			if strings.Contains(script, "npm_") || !e.parse(script) || len(e.steps) == 0 { // as in $npm_package_name
				return false
			}
			e.steps[len(e.steps)-1].needed, e.within = true, e.within[:len(e.within)-1]
		}
	}
	return true
}

func (e *expansion) parse(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	return err == nil && !slices.ContainsFunc(file.Stmts, func(s *syntax.Stmt) bool { return !e.add(script, s, false) })
}

func (e *expansion) add(script string, statement *syntax.Stmt, needed bool) bool {
	if statement.Negated || statement.Background || len(statement.Redirs) > 0 {
		return false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return command.Op == syntax.AndStmt && e.add(script, command.X, true) && e.add(script, command.Y, needed)
	case *syntax.CallExpr:
		var words []string
		source := func(node syntax.Node) { words = append(words, script[node.Pos().Offset():node.End().Offset()]) }
		for _, assignment := range command.Assigns {
			source(assignment)
		}
		for _, word := range command.Args {
			source(word)
		}
		if words[0] == "cd" && e.calls > 1 { // which would outlast the script that it is in
			return false
		}
		if name, ok := e.scriptCalled(words); !ok {
			e.steps = append(e.steps, scriptStep{words: words, within: slices.Clone(e.within)})
		} else if !e.call(name) {
			return false
		}
		e.steps[len(e.steps)-1].needed = needed
		return true
	}
	return false
}
