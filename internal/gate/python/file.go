package python

import (
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// access is what a call does to a path.
type access int

const (
	noAccess   access = iota
	looks             // at its name or size
	reads             // its contents
	writes            // or removes it
	opens             // reads or writes, as the next argument says
	removesAll        // below it
)

// receiver is the index of the path in path.method(...).
const receiver = -1

// A pathArgument is where a call takes a path.
type pathArgument struct {
	access   access
	index    int
	keywords string
}

// A fileUse describes functions or methods that take one or two paths.
type fileUse struct {
	names         string
	first, second pathArgument
	// maxArgs, if not 0, stops short of a positional parameter that is a way out.
	maxArgs int
}

var fileFunctions = []fileUse{
	{names: "builtins.open io.open gzip.open bz2.open lzma.open codecs.open io.FileIO",
		first: pathArgument{opens, 0, "file filename"}, maxArgs: 6},
	{names: "zipfile.ZipFile tarfile.open", first: pathArgument{opens, 0, "file name"}},
	{
		names: `pandas.read_csv pandas.read_table pandas.read_fwf pandas.read_json pandas.read_excel pandas.read_parquet pandas.read_feather
			pandas.ExcelFile numpy.loadtxt numpy.genfromtxt numpy.fromfile matplotlib.pyplot.imread
			matplotlib.image.imread`,
		first: pathArgument{reads, 0, "filepath_or_buffer path_or_buf path_or_buffer path io fname file"},
	},
	{names: "sqlite3.connect", first: pathArgument{writes, 0, "database"}, maxArgs: 2}, // the eighth is uri
	{names: "logging.basicConfig logging.FileHandler matplotlib.backends.backend_pdf.PdfPages",
		first: pathArgument{writes, 0, "filename"}},
	{names: "numpy.load", first: pathArgument{reads, 0, "file"}, maxArgs: 1}, // the third is allow_pickle
	{
		names: "numpy.save numpy.savez numpy.savez_compressed numpy.savetxt pandas.ExcelWriter " +
			"matplotlib.pyplot.savefig matplotlib.pyplot.imsave",
		first: pathArgument{writes, 0, "file fname path"},
	},
	{
		names: "os.listdir os.walk os.stat os.path.exists os.path.isfile os.path.isdir os.path.getsize " +
			"os.path.getmtime glob.glob glob.iglob",
		first: pathArgument{looks, 0, "path top filename s pathname"},
	},
	{names: "os.mkdir os.makedirs os.remove os.unlink os.rmdir os.chmod os.chown os.truncate os.open",
		first: pathArgument{writes, 0, "path name"}},
	{names: "shutil.rmtree", first: pathArgument{removesAll, 0, "path"}},
	{names: "os.rename os.replace shutil.move", first: pathArgument{writes, 0, "src"},
		second: pathArgument{writes, 1, "dst"}},
	{
		names: "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree os.symlink os.link",
		first: pathArgument{reads, 0, "src"}, second: pathArgument{writes, 1, "dst"},
	},
	{names: "shutil.make_archive", first: pathArgument{writes, 0, "base_name"},
		second: pathArgument{reads, 2, "root_dir"}},
}

// libraryMethods write a file, whatever their receiver.
var libraryMethods = []fileUse{
	{
		names: "to_csv to_json to_string to_html to_markdown to_latex to_excel to_parquet to_feather savefig tofile",
		first: pathArgument{writes, 0, "path_or_buf buf excel_writer path fname file fid"},
	},
}

// pathMethods are those of pathlib.Path.
var pathMethods = []fileUse{
	{names: "read_text read_bytes", first: pathArgument{reads, receiver, ""}},
	{names: "write_text write_bytes touch mkdir unlink rmdir chmod", first: pathArgument{writes, receiver, ""}},
	{names: "open", first: pathArgument{opens, receiver, ""}},
	{names: "iterdir walk", first: pathArgument{looks, receiver, ""}},
	{names: "glob rglob", first: pathArgument{looks, receiver, ""}, second: pathArgument{looks, 0, "pattern"}},
	{names: "rename replace move copy", first: pathArgument{writes, receiver, ""},
		second: pathArgument{writes, 0, "target"}},
}

func findFileUse(table []fileUse, name string) *fileUse {
	for i := range table {
		if hasWord(table[i].names, name) {
			return &table[i]
		}
	}
	return nil
}

func (c *checker) fileMethod(name string) *fileUse {
	if use := findFileUse(libraryMethods, name); use != nil || !c.mayHave("pathlib") {
		return use
	}
	return findFileUse(pathMethods, name)
}

// checkFileUse judges the paths of one call. For a method, base is its receiver.
func (c *checker) checkFileUse(use *fileUse, call *syntax.Call, base syntax.Expr) {
	if use.second.keywords == "target" && !mayMovePath(call) {
		return
	}
	if use.maxArgs > 0 && len(call.Args) > use.maxArgs {
		c.unknown("argument", call.Line(), "pass the arguments after the path by keyword, so that they can be checked")
	}
	for _, taken := range [...]pathArgument{use.first, use.second} {
		where, how := base, taken.access
		if taken.index != receiver {
			where = argument(call, taken.index, taken.keywords)
		}
		if how == opens {
			how = c.modeAccess(argument(call, taken.index+1, "mode"))
		}
		if how == noAccess || where == nil || isConstant(where, syntax.None) {
			continue
		}
		for _, value := range c.values(where) {
			c.checkPath(value, how, call.Line())
		}
	}
}

// mayMovePath tells path.replace(target) from the methods of strings, dates and
// tables that have the same names.
func mayMovePath(call *syntax.Call) bool {
	switch target := argument(call, 0, "target"); target.(type) {
	case nil, *syntax.Dict, *syntax.Lambda:
		return false
	default:
		return len(call.Args) <= 1 && !isConstant(target, syntax.True) && !isConstant(target, syntax.False)
	}
}

func (c *checker) modeAccess(mode syntax.Expr) access {
	if mode == nil {
		return reads
	}
	if modes, complete := c.known(mode); complete && !strings.ContainsAny(strings.Join(modes, ""), "wax+") {
		return reads
	}
	return writes
}
