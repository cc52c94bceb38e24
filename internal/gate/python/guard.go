package python

import (
	"slices"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// A guard names what must be checked about each use of a function or method.
type guard int

const (
	unguarded       guard = iota
	touchesFile           // see file.go
	namesAttribute        // its second argument is an attribute's name
	namesGetter           // its arguments are attributes' names
	givesClass            // its result is a class, perhaps one that opens files
	onlyAsType            // its constructor is unsafe, or it would have to be followed
	buildsPath            // as onlyAsType, but it may be called
	onlyDecorates         // it copies or compiles names that it finds on its argument
	makesField            // its result names a field of a dataclass
	takesKeywords         // see positionalLimits
	takesTemplate         // its argument may be a format string
	namesBackend          // it imports a module by name
	holdsSettings         // some settings import modules or start programs
	holdsVariables        // it is the environment
	setsGroup             // it changes a group of matplotlib's settings
	readsSQL              // it takes a statement and a connection
	runsTests             // it imports and calls what its arguments name
	runsCommand           // never allowed, but the command shows how harmful
	runsCode              // never allowed, but the code shows how harmful
	formats               // its receiver is a template
	dispatches            // it calls the method that a string names
	queries               // it evaluates an expression in a string
	runsSQL               // its statement may open other files
	takesConnection       // it writes a table to a database
	initialises           // it can reopen or rebuild an existing object
)

type guardRow struct {
	guard guard
	names string
}

var functionGuards = []guardRow{
	{namesAttribute, "builtins.getattr builtins.hasattr builtins.setattr builtins.delattr"},
	{namesGetter, "operator.attrgetter"},
	{givesClass, "builtins.type"},
	{onlyAsType, "numpy.ndarray abc.ABCMeta"},
	{buildsPath, pathClasses},
	{onlyDecorates, "functools.wraps dataclasses.dataclass"},
	{makesField, "dataclasses.field"},
	{takesKeywords, "argparse.ArgumentParser pandas.pivot_table pandas.crosstab tempfile.mkdtemp " +
		"tempfile.TemporaryDirectory"},
	{takesKeywords, "logging.Formatter seaborn.set seaborn.set_theme matplotlib.pyplot.setp"},
	{takesTemplate, "matplotlib.ticker.StrMethodFormatter"},
	{setsGroup, "matplotlib.rc matplotlib.pyplot.rc"},
	{readsSQL, "pandas.read_sql pandas.read_sql_query"},
	{runsTests, "unittest.main"},
	{namesBackend, "matplotlib.use matplotlib.pyplot.switch_backend matplotlib.pyplot.style.use matplotlib.style.use " +
		"pandas.set_option"},
	{holdsSettings, "matplotlib.rcParams matplotlib.pyplot.rcParams"},
	{holdsVariables, "os.environ os.getenv"},
	{runsCommand,
		`os.system os.popen subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen
		subprocess.getoutput subprocess.getstatusoutput pty.spawn asyncio.create_subprocess_shell os.execv os.execvp os.fork`},
	{runsCode, "builtins.eval builtins.exec builtins.compile timeit.timeit pandas.eval"},
}

var methodGuards = []guardRow{
	{formats, "format format_map"},
	{dispatches, "apply agg aggregate transform filter"},
	{takesKeywords, "pivot_table hist boxplot"},
	{takesTemplate, "set_major_formatter"},
	{queries, "query"},
	{runsSQL, "execute executemany executescript"},
	{takesConnection, "to_sql"},
	{givesClass, "__class__"},
	{initialises, "__init__ __new__"},
}

func guardIn(table []guardRow, name string) guard {
	for _, row := range table {
		if hasWord(row.names, name) {
			return row.guard
		}
	}
	return unguarded
}

func functionGuard(name string) guard {
	if findFileUse(fileFunctions, name) != nil {
		return touchesFile
	}
	return guardIn(functionGuards, name)
}

func isGuarded(name string) bool { return functionGuard(name) != unguarded }

// methodGuard leaves out the guards of libraries that are not imported, so that
// str.replace and a program's own apply stay free.
func (c *checker) methodGuard(name string) guard {
	if c.fileMethod(name) != nil {
		return touchesFile
	}
	g := guardIn(methodGuards, name)
	if (g == dispatches || g == queries || g == takesKeywords) && !c.mayHave("pandas") || g == runsSQL &&
		!c.mayHave("sqlite3") {
		return unguarded
	}
	return g
}

func (c *checker) isGuardedMethod(name string) bool { return c.methodGuard(name) != unguarded }

// mayHave reports whether the program can hold objects of a library: it imports
// that, or a module that the shipped lists know nothing about.
func (c *checker) mayHave(library string) bool {
	return slices.ContainsFunc(c.imports, func(module string) bool {
		_, curated := c.rules.Members[module]
		return module == library || hasWord(carriers[library], module) || !curated && !hasWord(wholeModules, module)
	})
}

// guardFunction checks one use of a dotted name. If the name is denied already,
// only harm is looked for.
func (c *checker) guardFunction(at *site, name string, allowed bool) {
	g := functionGuard(name)
	if g == unguarded || isAliased(at) {
		return
	}
	line, call := at.node.Line(), callOf(at)
	switch {
	case g == holdsSettings:
		c.checkSettings(at)
	case g == holdsVariables:
		c.checkEnvironment(at)
	case g == onlyDecorates:
		c.checkDecorator(at, name)
	case call == nil && (g == givesClass || g == onlyAsType || g == buildsPath || g == takesKeywords) &&
		c.namesType(at):
	case g == buildsPath && (call != nil || isAttributeOf(at, "cwd home")):
	case g == runsCommand && call != nil:
		c.checkCommand(at.parent, call, name)
	case g == runsCode && call != nil:
		c.checkCode(call)
	case call == nil || unpacks(call) || g == onlyAsType:
		if allowed {
			c.refuseIndirect(display(name), line)
		}
	case g == touchesFile:
		c.checkFileUse(findFileUse(fileFunctions, name), call, nil)
	case g == namesAttribute:
		c.checkNamedAttribute(at.parent, call, name)
	case g == namesGetter:
		c.checkGetter(call)
	case g == givesClass && len(call.Args) != 1:
		c.unknown("reflection", line, "type with three arguments builds a class from strings; write a class statement")
	case g == givesClass:
		c.checkClassUse(at.parent)
	case g == makesField:
		c.checkDataField(at.parent)
	case g == takesKeywords:
		c.checkPositional(call, name)
	case g == takesTemplate:
		c.checkFormatter(argument(call, 0, "fmt"))
	case g == setsGroup:
		c.checkSettingsGroup(call)
	case g == readsSQL:
		c.checkSQL(call, false)
		c.checkConnection(call, name)
	case g == runsTests:
		c.checkTestRun(at.parent, call)
	case g == namesBackend:
		c.checkBackend(call, name)
	}
}

// guardMethod checks one use of base.name.
func (c *checker) guardMethod(at *site, base syntax.Expr, name string) {
	switch g, call := c.methodGuard(name), callOf(at); {
	case g == unguarded:
	case g == formats:
		c.checkFormat(base)
	case g == givesClass:
		c.checkClassUse(at)
	case g == initialises && call != nil:
		c.checkInitialiser(base, name)
	case call == nil || unpacks(call) && (g != dispatches || len(call.Args) == 0):
		c.refuseIndirect(name, at.node.Line())
	case g == touchesFile:
		c.checkFileUse(c.fileMethod(name), call, base)
	case g == dispatches:
		c.checkDispatcher(base, call, name)
	case g == takesKeywords:
		c.checkPositional(call, name)
	case g == takesTemplate:
		c.checkFormatter(argument(call, 0, "formatter"))
	case g == runsSQL:
		c.checkSQL(call, name == "executescript")
	case g == takesConnection:
		c.checkConnection(call, name)
	case g == queries:
		c.checkQuery(call)
	}
}

func (c *checker) refuseIndirect(name string, line int) {
	c.unknown("indirect", line,
		"%s is allowed only where its arguments can be checked; call it directly, without * or **", name)
}

// isAttributeOf reports whether the site is x in x.name, for one of the names.
func isAttributeOf(at *site, names string) bool {
	attribute, ok := at.parent.node.(*syntax.Attribute)
	return ok && attribute.Ctx == syntax.Load && hasWord(names, attribute.Attr)
}
