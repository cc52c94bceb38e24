package bash

import (
	"maps"
	"slices"
	"strings"
)

// A state is what is known of a shell at one point. It is never changed in
// place, so a copy of it is a branch.
type state struct {
	scope *scope
	dirs  []folder // where the shell may be
	ended bool     // the shell has exited
}

// A scope maps each name that the script has set to the values that it may
// have. Functions are under "name()", and the positional parameters under "@".
type scope struct{ vars map[string][]value }

// A folder is a possible working folder.
type folder struct {
	path string
	// doubtful means that the shell is here only if a cd failed. What is
	// dangerous only then is denied, but not called harmful.
	doubtful bool
}

func (s state) vars() map[string][]value {
	if s.scope == nil {
		return nil
	}
	return s.scope.vars
}

// lookup returns the values that a variable may have.
func (c *checker) lookup(name string) []value { return c.lookupIn(c.state, name) }

func (c *checker) lookupIn(s state, name string) []value {
	// The shell sets these again whatever the script assigns.
	if hasWord("_ REPLY OPTARG MAPFILE FUNCNAME OLDPWD DIRSTACK COPROC", name) || strings.HasPrefix(name, "BASH") {
		return append([]value{unknownText(0)}, s.vars()[name]...)
	}
	if values, ok := s.vars()[name]; ok {
		return values
	}
	switch {
	case name == "HOME":
		return []value{known(c.place.Home)}
	case name == "PWD":
		return c.workingFolders()
	case name == "IFS":
		return []value{known(blanks)}
	case name == "TMPDIR":
		return []value{known("/tmp")}
	case name == "@":
		return []value{{array: &array{items: []value{unknownText(0)}, loose: true}}}
	case hasWord("USER LOGNAME HOSTNAME", name):
		return []value{known(someName)}
	case name == "!":
		return []value{{text: digits, child: true}}
	case hasWord("? # $ RANDOM SRANDOM SECONDS LINENO UID EUID PPID EPOCHSECONDS PIPESTATUS OPTIND SHLVL", name):
		return []value{number()}
	}
	return []value{{text: hole, inherited: true}}
}

func (c *checker) workingFolders() []value {
	values := make([]value, len(c.state.dirs))
	for i, dir := range c.state.dirs {
		values[i] = known(dir.path)
		if dir.doubtful {
			values[i] = unknownText(0)
		}
	}
	return values
}

// set gives a variable its possible values.
func (c *checker) set(name string, values ...value) {
	old := c.state.vars()
	if len(old) >= maxVariables {
		c.overLimit("the script has more than %d variables and functions; split it up", maxVariables)
	}
	if !c.spend(len(old) / 16) {
		return
	}
	if slices.Contains(c.frozen, name) {
		values = c.union(c.lookup(name), values)
	}
	vars := make(map[string][]value, len(old)+1)
	maps.Copy(vars, old)
	vars[name] = values
	c.state.scope = &scope{vars}
}

// merge returns the state after paths join.
func (c *checker) merge(a state, others ...state) state {
	for _, b := range others {
		switch {
		case b.ended:
		case a.ended:
			a = b
		default:
			a = state{scope: c.mergeScopes(a, b), dirs: mergeFolders(a.dirs, b.dirs)}
		}
	}
	return a
}

func (c *checker) mergeScopes(a, b state) *scope {
	if a.scope == b.scope || !c.spend((len(a.vars())+len(b.vars()))/8) {
		return a.scope
	}
	vars := map[string][]value{}
	for _, side := range []state{a, b} {
		for name := range side.vars() {
			if vars[name] == nil {
				vars[name] = c.union(c.lookupIn(a, name), c.lookupIn(b, name))
			}
		}
	}
	return &scope{vars}
}

func mergeFolders(a, b []folder) []folder {
	if slices.Equal(a, b) {
		return a
	}
	all := slices.Clone(a)
	for _, dir := range b {
		if len(all) >= maxFolders {
			dir.path = hole
		}
		if i := slices.IndexFunc(all, func(f folder) bool { return f.path == dir.path }); i >= 0 {
			all[i].doubtful = all[i].doubtful && dir.doubtful
		} else {
			all = append(all, dir)
		}
	}
	return all
}

// repeat walks a loop's body until another round could show nothing new.
func (c *checker) repeat(body func()) {
	defer c.enterBranch()()
	outer := c.jumps
	c.jumps = nil
	for round := 0; c.spend(1); round++ {
		before := c.state
		body()
		c.state = c.merge(before, append(c.jumps, c.state)...)
		if round >= exactRounds {
			c.state = c.widen(before, c.state)
		}
		if before.ended || slices.Equal(before.dirs, c.state.dirs) && maps.EqualFunc(before.vars(), c.state.vars(),
			sameValues) {
			break
		}
	}
	// A return, or a break of several levels, leaves more than this loop.
	c.jumps = append(outer, c.jumps...)
}

func sameValues(a, b []value) bool { return slices.EqualFunc(a, b, value.equal) }

// widen replaces whatever a round has added with a hole.
func (c *checker) widen(before, after state) state {
	vars := map[string][]value{}
	for name, values := range after.vars() {
		old, wasSet := before.vars()[name]
		if vars[name] = values; wasSet && !sameValues(old, values) {
			vars[name] = c.union(old, []value{unknownText(taintOf(values))})
		}
	}
	if !slices.Equal(before.dirs, after.dirs) {
		after.dirs = mergeFolders(before.dirs, []folder{{path: hole}})
	}
	after.scope = &scope{vars}
	return after
}

// inSubshell runs body in a copy of the shell.
func (c *checker) inSubshell(body func() value) value {
	saved, jumps := c.state, c.jumps
	out := c.conditionally(body) // it may exit early
	c.state, c.jumps = saved, jumps
	return out
}
