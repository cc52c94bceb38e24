package bash

import "strings"

// A program is one row of the tables: what its flags and operands mean.
type program struct {
	of    string // the programs whose subcommands names lists, if it does
	names string

	// flags lists the flags, separated by spaces:
	//
	//	-abc --all     take no value
	//	-n= --lines=   take text
	//	-o=write       takes a value with that [role]
	//	--color=?      may have a value attached
	//	--arg==        takes two words of text
	//	-z!            is refused
	//	-#             a number is a flag, as in head -5
	flags string
	// operands lists a role for each operand. One role may end in "...", and
	// then stands for any number of them.
	operands string
	traits   trait
	prints   output
}

// A trait is a way in which a program differs from a plain getopt tool.
type trait uint8

const (
	// wordFlags means that -abc is one flag, as in Go's programs.
	wordFlags trait = 1 << iota
	// inOrder means that the first operand ends the flags.
	inOrder
	// runsProject means that it runs the project's code, as a build or a test does.
	runsProject
	// open means that flags beyond the table's are let through, with any path in
	// them held to the project. It is for tools that run the project's code
	// anyway, where no flag could do more than that code.
	open
	// inert means that no argument makes it read, write or run anything.
	inert
	// takesSource means that it builds or runs the files that it is given, so
	// that standard input among them is code from the command line.
	takesSource

	projectTool = wordFlags | runsProject | open
)

// An output says what a program prints.
type output uint8

const (
	printsText output = iota
	printsNothing
	printsNumber
	printsName
	printsNames // of files in the working folder, one a line
)

type option struct {
	name  string
	value value
	role  role // empty if it has no value
}

// arguments is a command line, taken apart.
type arguments struct {
	options  []option
	operands []value
	dashes   bool // "--" was among them
}

// has reports whether one of the listed flags was given.
func (a arguments) has(names string) bool {
	for _, o := range a.options {
		if hasWord(names, o.name) {
			return true
		}
	}
	return false
}

// values returns the values of the listed flags.
func (a arguments) values(names string) []value {
	var values []value
	for _, o := range a.options {
		if hasWord(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// flag returns a flag's entry in the table, cut into its name and the rest.
// A long flag may be found by a prefix, as getopt_long would find it.
func (p *program) flag(name string) (full, rest string, found bool) {
	short := len(name) == 2 && p.traits&wordFlags == 0
	for entry := range strings.FieldsSeq(p.flags) {
		end := strings.IndexAny(entry, "=!")
		if end < 0 {
			end = len(entry)
		}
		switch listed := entry[:end]; {
		case listed == name, short && listed[1] != '-' && name[1] != '-' && strings.IndexByte(listed[1:], name[1]) >= 0:
			return name, entry[end:], true
		case !found && len(name) > 2 && strings.HasPrefix(name, "--") && strings.HasPrefix(listed, name) &&
			p.traits&open == 0:
			full, rest, found = listed, entry[end:], true
		}
	}
	return full, rest, found
}

// A flagReader takes one command line apart.
type flagReader struct {
	*checker
	arguments
	program *program
	label   string
	rest    []value
}

// parse takes a command line apart by a program's table.
func (c *checker) parse(label string, p *program, args []value) arguments {
	r := flagReader{checker: c, program: p, label: label, rest: args}
	for len(r.rest) > 0 && c.spend(1) {
		arg := r.next()
		isFlag := len(arg.text) > 1 && arg.text[0] == '-'
		switch {
		case r.dashes || p.traits&inOrder != 0 && len(r.operands) > 0:
			r.operands = append(r.operands, arg)
		case arg.text == "--":
			r.dashes = true
		case !isFlag:
			if strings.HasPrefix(arg.text, hole) || arg.splits {
				c.unknown("dynamic", "%s gets %s, which is not known before the script runs and could be a "+
					"flag; write it out", label, quote(arg.text))
			}
			r.operands = append(r.operands, arg)
		case arg.numeric() && hasWord(p.flags, "-#"):
		case arg.text[1] == '-' || p.traits&wordFlags != 0:
			r.longFlag(arg)
		default:
			r.shortFlags(arg)
		}
	}
	return r.arguments
}

func (r *flagReader) next() value {
	if len(r.rest) == 0 {
		return value{}
	}
	arg := r.rest[0]
	r.rest = r.rest[1:]
	return arg
}

func (r *flagReader) longFlag(arg value) {
	name, attached, hasValue := strings.Cut(arg.text, "=")
	full, rest, found := r.program.flag(name)
	if !found && r.program.traits&wordFlags != 0 {
		if strings.HasPrefix(name, "--") {
			name = name[1:] // Go's programs take either
			full, rest, found = r.program.flag(name)
		} else if full, rest, found = r.program.flag(arg.text[:2]); found && strings.HasPrefix(rest, "=") &&
			r.program.traits&open != 0 {
			name, attached, hasValue = full, arg.text[2:], true // as in -I/usr/include
		} else {
			found = false
		}
	}
	if !found {
		r.unlisted(arg)
		return
	}
	if full != name {
		r.unknown("flag", "%s %s is cut short; write %s", r.label, quote(name), full)
	}
	r.take(full, rest, arg.with(attached), hasValue)
}

func (r *flagReader) shortFlags(arg value) {
	for i := 1; i < len(arg.text); i++ {
		name := "-" + arg.text[i:i+1]
		_, rest, found := r.program.flag(name)
		if !found {
			if name[1]-'0' > 9 || !hasWord(r.program.flags, "-#") {
				r.unlisted(arg.with(name))
			}
			continue
		}
		if strings.HasPrefix(rest, "=") {
			r.take(name, rest, arg.with(arg.text[i+1:]), i+1 < len(arg.text))
			return
		}
		r.take(name, rest, value{}, false)
	}
}

// commandFlagWords mark the flags by which tools take code from the command line.
const commandFlagWords = "exec eval command cmd plugin onerror onoutofmemory buildevent javaagent agentpath"

func (r *flagReader) unlisted(arg value) {
	name, _, hasValue := strings.Cut(arg.text, "=")
	if r.program.traits&open == 0 || strings.ContainsAny(name, hole+someName) || arg.splits {
		r.unknown("flag", "%s is not a flag that the gate knows for %s; leave it out", quote(name), r.label)
	}
	if r.program.traits&open != 0 && containsAny(strings.ToLower(name), commandFlagWords) {
		r.unknown("runs-command", "%s %s may name code or a command to run; run that yourself", r.label, quote(name))
	}
	if slash := strings.IndexAny(name, "/~."); !hasValue && slash > 0 {
		arg.text, hasValue = name[slash:], true
	}
	if hasValue {
		r.options = append(r.options, option{name: name, value: arg, role: inside})
	} else {
		r.options = append(r.options, option{name: name})
	}
}

// take records a flag, with the value that its entry calls for.
func (r *flagReader) take(name, entry string, attached value, hasValue bool) {
	o := option{name: name, value: attached}
	if kind, takesValue := strings.CutPrefix(entry, "="); takesValue {
		switch o.role = role(kind); kind {
		case "?":
			o.role, hasValue = text, true
		case "=":
			o.role = text
			r.next()
		case "":
			o.role = text
		}
		if !hasValue {
			o.value = r.next()
		}
	} else if entry == "!" {
		o.role = refused
	}
	if o.value.splits {
		r.unknown("dynamic", "the value of %s %s may split into more arguments; put it in double quotes", r.label, name)
	}
	r.options = append(r.options, o)
}
