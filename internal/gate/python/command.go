package python

import (
	"strings"

	"github.com/airlock/airlock/internal/gate/reason"
	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// This file looks inside what a program hands to a shell or to exec, and at
// which variables of the environment it reads.

func (c *checker) checkCommand(at *site, call *syntax.Call, function string) {
	for outer := at; function == "os.fork" && outer != nil; outer = outer.parent {
		if loop, ok := outer.node.(*syntax.While); ok && (isConstant(loop.Test, syntax.True) ||
			isConstant(loop.Test, syntax.Int)) {
			c.note(endlessLoop, call.Line())
		}
	}
	for _, stream := range call.Keywords {
		if stream.Arg == "stdin" && isMethodCall(stream.Value, "fileno") {
			c.note(redirection, call.Line())
		}
	}
	command := argument(call, 0, "args command cmd")
	if strings.HasPrefix(function, "os.exec") {
		command = argumentAt(call, 1)
	}
	if c.shell == nil || command == nil {
		return
	}
	for _, line := range c.commandLines(command) {
		if c.allowance -= len(line); c.allowance < 0 {
			return
		}
		for _, against := range c.shell(line) {
			if against.Kind == reason.Harmful {
				c.harmful(process, call.Line(), "the command given to %s is harmful: %s", function, against.Message)
			}
		}
	}
}

func isMethodCall(e syntax.Expr, name string) bool {
	if call, ok := e.(*syntax.Call); ok {
		method, ok := call.Func.(*syntax.Attribute)
		return ok && method.Attr == name
	}
	return false
}

// commandLines writes a command as a shell would take it, with a variable in
// place of each part that cannot be worked out.
func (c *checker) commandLines(command syntax.Expr) []string {
	if v := c.variableOf(command); v != nil && len(v.bindings) == 1 && v.bindings[0].kind == boundValue {
		command = v.bindings[0].value
	}
	var words []syntax.Expr
	switch n := command.(type) {
	case *syntax.List:
		words = n.Elts
	case *syntax.Tuple:
		words = n.Elts
	case *syntax.Call:
		if c.is(n.Func, "shlex.split") && len(n.Args) > 0 {
			command = n.Args[0]
		} else if isMethodCall(n, "split") && len(n.Args) == 0 {
			command = n.Func.(*syntax.Attribute).Value
		}
	}
	lines := c.values(command)
	if words != nil {
		lines = []string{""}
	}
	for _, word := range words {
		lines = c.product(lines, c.values(word), func(line, word string) string { return line + shellWord(word) + " " })
	}
	return mapped(lines, exampleOf)
}

func shellWord(word string) string {
	switch {
	case word == anything:
		return `"` + anything + `"`
	case word == "~" || strings.HasPrefix(word, "~/"):
		return "~/" + shellWord(strings.TrimPrefix(word[1:], "/"))
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (c *checker) checkCode(call *syntax.Call) {
	if len(call.Args) == 0 {
		return
	}
	syntax.Walk(call.Args[0], func(node syntax.Node) bool {
		if e, ok := node.(syntax.Expr); ok && isMethodCall(e, "fromhex") {
			c.note(decoding, call.Line())
		}
		return c.step()
	})
	texts, _ := c.known(call.Args[0])
	for _, code := range texts {
		c.checkInner(strings.TrimLeft(code, " \t"), call.Line())
	}
}

// checkInner judges code in a string, with the imports that it could see.
func (c *checker) checkInner(code string, line int) {
	if c.nesting == maxNesting {
		return
	}
	var imports strings.Builder
	for _, module := range c.imports[:min(len(c.imports), maxMeanings)] {
		if module != "" {
			imports.WriteString("import " + module + "\n")
		}
	}
	c.check(imports.String()+code, c.nesting+1, c.outerLine(line))
}

// secretWords mark the variables that hold credentials.
const secretWords = "KEY APIKEY TOKEN SECRET PASSWORD PASSWD PASS CREDENTIAL CREDENTIALS AUTH COOKIE DSN"

// checkEnvironment allows reading one variable whose name suggests no secret.
func (c *checker) checkEnvironment(at *site) {
	line := at.node.Line()
	key := environmentKey(at)
	if key == nil {
		if !isAttributeOf(at, "copy setdefault update pop") && !isStoredInto(at) {
			c.note(wholeEnv, line)
		}
		c.reportTrait(environment, line,
			"only one named variable of the environment may be read; use os.getenv(\"NAME\")")
		return
	}
	names, complete := c.known(key)
	if !complete {
		c.reportTrait(environment, line, "the name of this environment variable cannot be worked out; write it out")
	}
	for _, name := range names {
		for word := range strings.SplitSeq(strings.ToUpper(name), "_") {
			if hasWord(secretWords, word) {
				c.harmful("secret", line, "the variable %q looks like a credential; do the task without it", name)
			}
		}
	}
}

// environmentKey returns k of getenv(k), environ.get(k) or environ[k], or nil.
func environmentKey(at *site) syntax.Expr {
	if isAttributeOf(at, "get") {
		at = at.parent
	}
	if call := callOf(at); call != nil {
		return argument(call, 0, "key")
	}
	if item, ok := at.parent.node.(*syntax.Subscript); ok && item.Value == at.node && item.Ctx == syntax.Load {
		return item.Slice
	}
	return nil
}

func isStoredInto(at *site) bool {
	item, ok := at.parent.node.(*syntax.Subscript)
	return ok && item.Ctx != syntax.Load
}
