package python

import (
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// This file knows what the functions of pathlib and os.path make of their arguments.

const pathClasses = "pathlib.Path pathlib.PosixPath pathlib.PurePath pathlib.PurePosixPath"

// streams are things that a library takes in place of a path. Where they lead
// is checked when they are opened.
const streams = `builtins.open io.open gzip.open bz2.open lzma.open io.StringIO io.BytesIO pandas.ExcelWriter
	pandas.ExcelFile
	sqlite3.connect`

func (c *checker) attributeValues(attribute *syntax.Attribute) []string {
	if c.is(attribute, "sys.stdin sys.stdout sys.stderr") {
		return anyStream
	}
	switch attribute.Attr {
	case "parent":
		return c.through(attribute.Value, parentPath)
	case "name":
		return c.through(attribute.Value, baseName)
	case "stem", "suffix":
		return c.through(attribute.Value, func(string) string { return stem })
	}
	return anyValue
}

// through applies a method of paths. What is unknown stays so, since it may be
// an object with a method of the same name, and so does a stream.
func (c *checker) through(receiver syntax.Expr, method func(string) string) []string {
	return mapped(c.values(receiver), func(value string) string {
		if strings.ContainsAny(value, anything+stream) {
			return anything
		}
		return method(value)
	})
}

func (c *checker) callValues(call *syntax.Call) []string {
	first := argumentAt(call, 0)
	switch {
	case unpacks(call):
		return anyValue
	case c.is(call.Func, pathClasses):
		return mapped(c.fold(call.Args, joinPath), tidyPath)
	case c.is(call.Func, "os.path.join"):
		return c.fold(call.Args, joinPath)
	case c.is(call.Func, "builtins.str os.fspath") && len(call.Args) == 1 && len(call.Keywords) == 0:
		return c.through(first, strings.Clone)
	case c.is(call.Func, "os.path.normpath"):
		return c.through(first, cleanPath)
	case c.is(call.Func, "os.path.expanduser"):
		return c.values(first) // a leading ~ is always taken for the home folder
	case c.is(call.Func, "os.path.abspath os.path.realpath"):
		return c.through(first, absolutePath)
	case c.is(call.Func, "os.path.dirname"):
		return c.through(first, folderOf)
	case c.is(call.Func, "os.path.basename"):
		return c.through(first, baseName)
	case c.is(call.Func, "os.getcwd"):
		return []string{"/" + workFolder}
	case c.is(call.Func, "builtins.int builtins.len"):
		return anyEntry
	case c.is(call.Func, streams):
		return anyStream
	case c.is(call.Func, "builtins.chr"):
		return character(first)
	case c.is(call.Func, "tempfile.mkdtemp"):
		return anyTemporary
	case c.is(call.Func, "tempfile.gettempdir"):
		return []string{"/tmp"}
	case c.is(call.Func, "os.getenv") ||
		isMethodCall(call, "get") && c.is(call.Func.(*syntax.Attribute).Value, "os.environ"):
		if name, _ := c.spelled(first); name == "HOME" {
			return []string{"~"}
		}
	}
	if method, ok := call.Func.(*syntax.Attribute); ok && len(call.Keywords) == 0 {
		return c.methodValues(method.Value, method.Attr, call.Args)
	}
	return anyValue
}

func (c *checker) methodValues(receiver syntax.Expr, method string, args []syntax.Expr) []string {
	switch method {
	case "cwd", "home":
		if !c.is(receiver, pathClasses) {
			return anyValue
		}
		if method == "home" {
			return []string{"~"}
		}
		return []string{"/" + workFolder}
	case "resolve", "absolute":
		return c.through(receiver, absolutePath)
	case "expanduser", "as_posix":
		return c.through(receiver, tidyPath)
	case "open":
		return c.through(receiver, func(string) string { return stream })
	case "joinpath":
		return mapped(c.product(c.through(receiver, tidyPath), c.fold(args, joinPath), joinPath), tidyPath)
	case "with_name":
		return c.product(c.through(receiver, parentPath), c.fold(args, joinPath), joinPath)
	case "with_suffix":
		return c.product(c.through(receiver, withoutSuffix), c.fold(args, concatenate), concatenate)
	case "format":
		return c.fill(receiver, "{", "{}", args)
	case "join":
		return c.joinedValues(receiver, args)
	}
	return anyValue
}

// joinedValues works out "/".join(["a", "b"]).
func (c *checker) joinedValues(separator syntax.Expr, args []syntax.Expr) []string {
	if _, ok := c.spelled(separator); !ok || len(args) != 1 {
		return anyValue
	}
	list, ok := args[0].(*syntax.List)
	if !ok || len(list.Elts) == 0 {
		return anyValue
	}
	var parts []syntax.Expr
	for _, element := range list.Elts {
		parts = append(parts, separator, element)
	}
	return c.fold(parts[1:], concatenate)
}
