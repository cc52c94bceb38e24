package python

import (
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// plainValue is the meaning of anything that is not reached by a dotted name.
const plainValue = ""

var justAValue = []string{plainValue}

// followAliases gives every variable all the dotted names that it may stand for.
func (c *checker) followAliases() {
	for round := 0; ; round++ {
		var changed *binding
		clear(c.meant)
		for _, b := range c.bindings {
			v := b.scope.owner(b.name).variables[b.name]
			for _, meaning := range c.boundMeanings(b) {
				if len(v.meanings) <= maxMeanings && !slices.Contains(v.meanings, meaning) {
					v.meanings, changed = append(v.meanings, meaning), b
				}
			}
			if len(v.meanings) > maxMeanings && changed == b {
				c.unknown("limit", b.at.node.Line(), "%q stands for more than %d things; use one name for each",
					b.name, maxMeanings)
			}
		}
		if changed == nil {
			return
		}
		if round == maxAliasRounds {
			clear(c.meant)
			c.unknown("limit", changed.at.node.Line(),
				"the aliases of %q are too tangled to follow; use the name itself", changed.name)
			return
		}
	}
}

func (c *checker) boundMeanings(b *binding) []string {
	switch b.kind {
	case boundImport:
		return []string{b.imported}
	case boundValue:
		return c.meanings(b.value)
	}
	return justAValue
}

// meanings returns every dotted name that e may stand for, such as "os.path" or
// "builtins.len", and [plainValue] if it may be anything else. The result must
// not be changed.
func (c *checker) meanings(e syntax.Expr) []string {
	meanings, done := c.meant[e]
	if !done {
		meanings = c.findMeanings(e)
		c.meant[e] = meanings
	}
	return meanings
}

func (c *checker) findMeanings(e syntax.Expr) []string {
	switch n := e.(type) {
	case *syntax.Name:
		return c.nameMeanings(n)
	case *syntax.Attribute:
		return c.memberMeanings(n.Value, n.Attr)
	case *syntax.Subscript:
		// sys.modules["os"] is denied anyway; following it shows how harmful it is.
		if key, ok := c.spelled(n.Slice); ok && isDottedName(key) {
			switch base := c.meanings(n.Value); {
			case slices.Contains(base, "sys.modules"):
				return []string{key}
			case slices.Contains(base, "builtins.__builtins__"):
				return []string{"builtins." + key}
			}
		}
	case *syntax.Call:
		return c.callMeanings(n)
	}
	return justAValue
}

func (c *checker) nameMeanings(name *syntax.Name) []string {
	found := c.names[name]
	if found.local != nil && found.global == nil && !found.reachesBuiltins {
		return found.local.meanings
	}
	var all []string
	for _, v := range [...]*variable{found.local, found.global} {
		if v != nil {
			all = append(all, v.meanings...)
		}
	}
	if !found.reachesBuiltins {
		return all
	}
	builtin := "builtins." + name.ID
	isBuiltin := hasWord(safeBuiltins, name.ID) || hasWord(otherBuiltins, name.ID) || isDunder(name.ID)
	if isBuiltin || found.local == nil && found.global == nil && c.stars == nil {
		all = append(all, builtin)
	}
	for _, module := range c.stars {
		// A builtin's name counts as the module's only where that is known to matter.
		if member := module + "." + name.ID; !isBuiltin || dangerOf(member) != nil || isGuarded(member) {
			all = append(all, member)
		}
	}
	return all
}

func (c *checker) memberMeanings(base syntax.Expr, member string) []string {
	meanings := c.meanings(base)
	if len(meanings) == 1 && meanings[0] == plainValue {
		return justAValue
	}
	var all []string
	for _, meaning := range meanings {
		if c.isNamespace(meaning) && len(meaning) < maxLabel {
			all = appendNew(all, meaning+"."+member)
		} else {
			all = appendNew(all, plainValue)
		}
	}
	return all
}

// callMeanings sees through getattr(module, "name") and __import__("name").
func (c *checker) callMeanings(call *syntax.Call) []string {
	if len(call.Args) == 0 {
		return justAValue
	}
	for _, callee := range c.meanings(call.Func) {
		switch canonical(callee) {
		case "builtins.getattr":
			if member, ok := c.spelled(argumentAt(call, 1)); ok && !isNotName(member) {
				// The default, or another meaning of the callee, gives some other value.
				return appendNew(slices.Clone(c.memberMeanings(call.Args[0], member)), plainValue)
			}
		case "builtins.__import__", "importlib.import_module":
			if module, ok := c.spelled(call.Args[0]); ok && isDottedName(module) {
				return []string{module, plainValue}
			}
		}
	}
	return justAValue
}

// spelled returns the string that e is made of literals alone. Unlike
// [checker.values] it follows no variable, so it serves before aliases are known.
func (c *checker) spelled(e syntax.Expr) (string, bool) {
	switch n := e.(type) {
	case *syntax.Constant:
		return n.Value, n.Kind == syntax.Str
	case *syntax.BinOp:
		if right, ok := c.spelled(n.Right); ok && n.Op == "+" {
			left, ok := c.spelled(n.Left)
			return left + right, ok && len(left) < maxLabel
		}
	}
	return "", false
}

func isDottedName(name string) bool {
	return !slices.ContainsFunc(strings.Split(name, "."), isNotName)
}

// isNamespace reports whether the attributes of a name are judged as longer
// dotted names. Those of an allowed function or class are judged as any value's.
func (c *checker) isNamespace(name string) bool {
	return name != plainValue && (c.rules.isModule(name) || !c.rules.lists(name))
}

// is reports whether e can only mean one of the dotted names in a list.
func (c *checker) is(e syntax.Expr, names string) bool {
	meanings := c.meanings(e)
	return len(meanings) > 0 && !slices.ContainsFunc(meanings, func(meaning string) bool {
		return !hasWord(names, meaning)
	})
}

// A doorway is another name under which a module can be reached.
type doorway struct{ names, module string }

var doorways = []doorway{
	{"os posix nt", "os"},
	{"posixpath genericpath", "os.path"},
	{"builtins bltns", "builtins"},
	{"sys", "sys"},
	{"io", "io"},
	{"subprocess", "subprocess"},
	{"socket", "socket"},
	{"shutil", "shutil"},
	{"pickle", "pickle"},
	{"ctypes", "ctypes"},
	{"importlib", "importlib"},
}

// canonical undoes a detour through another module: "random._os.system" is
// "os.system". It serves only to recognise harm, never to allow.
func canonical(name string) string {
	for rest := name; rest != ""; {
		parent, last := splitLast(rest)
		word := strings.Trim(last, "_")
		for _, door := range doorways {
			if hasWord(door.names, word) && (parent == "" || word != "io") {
				if rest == door.module {
					return name
				}
				return door.module + name[len(rest):]
			}
		}
		rest = parent
	}
	return name
}
