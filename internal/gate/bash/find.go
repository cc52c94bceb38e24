package bash

import (
	"path"
	"slices"
	"strings"
)

// What find's expression may hold, besides the words that finder.primary names.
const (
	findSwitches = "-true -false -depth -d -xdev -mount -noleaf -daystart -prune -quit -readable -writable " +
		"-executable -nouser -nogroup " +
		"-ignore_readdir_race -warn -nowarn -follow"
	findSettings = "-maxdepth -mindepth -type -xtype -regextype -user -group -uid -gid -perm -links -fstype"
	// findFilters pick some files, but not by their names.
	findFilters = "-mtime -atime -ctime -mmin -amin -cmin -used -size -inum -newer -anewer -cnewer -samefile -lname " +
		"-ilname -newermt -newerat -newerct"
)

// A selection holds patterns, relative to a starting point, for the files that
// get through part of an expression.
type selection []string

const (
	everyFile = "*"
	someFiles = someName + "/" + someName + "_"
	// namedFiles are picked by a test on their name or content that has no pattern here.
	namedFiles = someName + "/" + someName + "_picked"
)

// narrowed returns the selection after a test that only files like pattern pass.
func (s selection) narrowed(pattern string) selection {
	named := slices.DeleteFunc(slices.Clone(s), func(old string) bool { return old == everyFile || old == someFiles })
	if pattern == someFiles && len(named) == len(s) {
		return s
	}
	return named.or(selection{pattern})
}

func (s selection) or(other selection) selection {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s, other))))
}

// A finder follows one expression of find.
type finder struct {
	*checker
	roots []value
	rest  []value
	acts  bool // it has an action, so it does not print by itself
	out   value
}

func (c *checker) find(in invocation) value {
	f := finder{checker: c, rest: in.args}
	for f.ahead("-H -L -P -E -O1 -O2 -O3") {
		f.next()
	}
	for len(f.rest) > 0 && !strings.HasPrefix(f.rest[0].text, "-") && !f.ahead("( !") {
		f.roots = append(f.roots, f.next())
	}
	if len(f.roots) == 0 {
		f.roots = []value{known(".")}
	}
	var t taint
	for _, root := range f.roots {
		t |= c.access(root, read).taint & secret
	}
	passed := f.alternatives(selection{everyFile})
	for len(f.rest) > 0 && c.spend(1) {
		f.next() // a stray parenthesis, which some finds overlook
		passed = passed.or(f.alternatives(selection{everyFile}))
	}
	if !f.acts {
		f.out = listing(f.paths(passed))
	}
	f.out.taint |= t
	return f.out
}

func (f *finder) ahead(words string) bool { return len(f.rest) > 0 && hasWord(words, f.rest[0].text) }

func (f *finder) next() value {
	if len(f.rest) == 0 {
		return value{}
	}
	arg := f.rest[0]
	if f.rest = f.rest[1:]; arg.splits {
		f.unknown("dynamic", "%s may split into more arguments for find; put it in double quotes", quote(arg.text))
	}
	return arg
}

// alternatives follows tests that are joined by -o, up to a closing parenthesis.
func (f *finder) alternatives(given selection) (passed selection) {
	branch := given
	for len(f.rest) > 0 && !f.ahead(")") && f.spend(1+len(passed)+len(branch)) {
		if f.ahead("-o -or ,") {
			f.next()
			passed, branch = passed.or(branch), given
		} else {
			branch = f.primary(branch)
		}
	}
	return passed.or(branch)
}

// primary follows one test, action or group.
func (f *finder) primary(given selection) selection {
	if !f.descend() {
		return given
	}
	defer f.ascend()
	switch word := f.next().text; {
	case word == "!" || word == "-not":
		f.primary(given)
	case word == "(":
		passed := f.alternatives(given)
		f.next()
		return passed
	case hasWord("-name -iname -path -ipath -wholename -iwholename -regex -iregex", word):
		return given.narrowed(patternOf(word, f.next()))
	case word == "-empty":
		return given.narrowed(namedFiles)
	case hasWord(findFilters, word):
		f.next()
		return given.narrowed(someFiles)
	case hasWord(findSettings, word):
		f.next()
	case !hasWord(findSwitches, word) && !hasWord("-a -and", word):
		f.action(word, f.paths(given))
	}
	return given
}

// patternOf returns the files that pass a test on their name or path.
func patternOf(test string, pattern value) string {
	text := pattern.text
	if strings.HasPrefix(test, "-i") {
		text = strings.ToLower(text)
	}
	switch {
	case pattern.hasHole() || strings.Contains(text, ".."):
		return someFiles
	case strings.Trim(text, "*?./+^$") == "" && text != ".*" || text == ".*" && strings.HasSuffix(test, "regex"):
		return everyFile
	case strings.HasSuffix(test, "regex") && !containsAny(text, `| [^ git claude codex`) && strings.Contains(text,
		`\.`):
		return namedFiles // as by an extension
	case strings.HasSuffix(test, "regex"), strings.HasPrefix(text, "[!"), strings.HasPrefix(text, "[^"):
		return someFiles
	case test == "-name" || test == "-iname":
		return someName + "/" + path.Base(text)
	}
	// Here a star matches a slash or a leading dot too.
	return someName + path.Clean("/"+strings.ReplaceAll(text, "*.git", ".git"))
}

func (f *finder) action(word string, paths []value) {
	f.acts = true
	var out value
	switch word {
	case "-print", "-print0":
		out = listing(paths)
	case "-printf":
		f.next()
		out = unknownText(0)
	case "-ls":
		out = unknownText(0)
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		if f.use("find "+word, f.next(), write); word == "-fprintf" {
			f.next()
		}
	case "-delete":
		f.forEach([]value{known("rm"), known("-r"), known("{}")}, "{}", paths)
	case "-exec", "-execdir", "-ok", "-okdir":
		out = f.exec(word, paths)
	default:
		f.unknown("flag", "%s is not a test or action that the gate knows for find; leave it out", quote(word))
	}
	f.out = f.concat(f.out, out)
}

func (f *finder) exec(word string, paths []value) value {
	var argv []value
	for len(f.rest) > 0 {
		arg := f.next()
		if arg.text == ";" || arg.text == "+" && len(argv) > 0 && argv[len(argv)-1].text == "{}" {
			break
		}
		if arg.hasHole() {
			f.unknown("dynamic", "an argument of find %s is not known before the script runs, and could end "+
				"it; write it out", word)
		}
		argv = append(argv, arg)
	}
	if strings.HasSuffix(word, "dir") &&
		slices.ContainsFunc(argv, func(v value) bool {
			return v.text != "{}" && !strings.HasPrefix(v.text, "-") &&
				v != argv[0]
		}) {
		f.unknown("flag", "find %s runs in folders that are not known before the script runs; use -exec", word)
	}
	return f.forEach(argv, "{}", paths)
}

// paths returns a selection below each starting point.
func (f *finder) paths(s selection) []value {
	var paths []value
	for _, root := range f.roots {
		for _, pattern := range s {
			glob := root.glob || pattern != someFiles && pattern != namedFiles
			paths = append(paths, value{
				text: strings.TrimSuffix(root.text, "/") + "/" + pattern, glob: glob, taint: root.taint,
			})
		}
		if !f.spend(len(s)) {
			break
		}
	}
	return paths
}

// listing returns a stream of any number of such paths.
func listing(paths []value) value {
	out := joined(paths, "\n")
	out.text, out.names = out.text+"\n", true
	return out
}
