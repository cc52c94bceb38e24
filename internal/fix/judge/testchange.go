package judge

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/fix/patch"
	"github.com/airlock/airlock/internal/fix/suite"
)

// declarations are tests by the names that their files give them.
type declarations map[declaration]suite.Declared

type declaration struct {
	name string
	// title says that the name is a sentence, and not an identifier.
	title bool
}

func (d declarations) add(file string, source suite.Source, names ...string) {
	for _, name := range names {
		d[declaration{name, suite.HasTitles(file)}] = source.Tests[name]
	}
}

func (d declarations) addAll(file string, source suite.Source) {
	d.add(file, source, slices.Collect(maps.Keys(source.Tests))...)
}

// find returns the declarations that a reported test may come from.
func (d declarations) find(reported string) (found []declaration) {
	for _, title := range []bool{false, true} {
		for _, alias := range suite.Aliases(reported, title) {
			if _, ok := d[declaration{alias, title}]; ok {
				found = append(found, declaration{alias, title})
			}
		}
	}
	return found
}

func (d declarations) has(reported string) bool { return len(d.find(reported)) > 0 }

// among returns the declarations of the given reported tests.
func (d declarations) among(reported []string) declarations {
	found := declarations{}
	for _, name := range reported {
		for _, each := range d.find(name) {
			found[each] = d[each]
		}
	}
	return found
}

// without returns the declarations that other lacks.
func (d declarations) without(other declarations) declarations {
	rest := maps.Clone(d)
	maps.DeleteFunc(rest, func(each declaration, _ suite.Declared) bool { _, ok := other[each]; return ok })
	return rest
}

func (d declarations) names() []string {
	names := []string{}
	for each := range d {
		names = append(names, each.name)
	}
	slices.Sort(names)
	return names
}

// A testChange is the tests that are offered as evidence, and what they do to the old ones.
type testChange struct {
	// files is the part of a patch that is applied to both sides.
	files patch.Patch
	// modules holds the modules of tests that lie in Rust's source files, by file, and oldModules what they replace.
	modules, oldModules map[string]string
	// texts holds each file that the change leaves with tests or their data.
	texts map[string]string

	// wanted are the new and the changed tests, and present all in those files.
	wanted, present declarations
	// changed and removed are old tests.
	changed, removed declarations
	// beyondTests says that something changes that is not one test's own, such as a helper or data.
	beyondTests bool
	// weakens says that such a change takes something away, or adds a skip.
	weakens bool
}

// newTestChange takes the tests from a patch: the files for which isTest holds,
// and the modules of tests in the others.
func newTestChange(project *os.Root, p patch.Patch, isTest func(patch.File) bool) (*testChange, error) {
	results, err := p.Preview(project)
	if err != nil {
		return nil, err
	}
	c := &testChange{
		modules: map[string]string{}, oldModules: map[string]string{}, texts: map[string]string{},
		wanted: declarations{}, present: declarations{}, changed: declarations{}, removed: declarations{},
	}
	for _, f := range p {
		old, now := "", results[f.New()]
		if f.Old() != "" {
			old = suite.Read(project.FS(), f.Old())
		}
		oldCode, oldModule := suite.SplitInline(f.Old(), old)
		code, module := suite.SplitInline(f.New(), now)
		switch inline := f.Old() == f.New() && module != oldModule; {
		case inline && (!isTest(f) || strings.TrimSpace(code) == strings.TrimSpace(oldCode)):
			c.modules[f.New()], c.oldModules[f.New()] = module, oldModule
			c.compare(f, oldModule, module)
		case isTest(f):
			c.files = append(c.files, f)
			c.compare(f, old, now)
		}
	}
	return c, nil
}

func (c *testChange) compare(f patch.File, oldText, text string) {
	name := f.Touched()[len(f.Touched())-1]
	old, now := suite.Outline(name, oldText), suite.Outline(name, text)
	added, changed, removed := now.Changes(old)
	c.wanted.add(name, now, slices.Concat(added, changed)...)
	c.present.addAll(name, now)
	c.changed.add(name, old, changed...)
	c.removed.add(name, old, removed...)
	c.beyondTests = c.beyondTests || len(now.Tests) == 0 || !slices.Equal(old.Rest, now.Rest)
	c.weakens = c.weakens || f.Old() != "" && (len(old.Tests) == 0 || !now.Keeps(old) || addsSkip(old, now))
	if f.New() != "" {
		c.texts[name] = text
	}
}

// require makes all tests of a file wanted.
func (c *testChange) require(name, text string) {
	if _, ok := c.texts[name]; !ok {
		c.texts[name] = text
	}
	source := suite.Outline(name, c.texts[name])
	c.wanted.addAll(name, source)
	c.present.addAll(name, source)
}

func (c *testChange) paths() []string { return slices.Sorted(maps.Keys(c.texts)) }

// canaries returns those for the change's own files that a command runs. If
// there is none, as for a change to data, they go into the nearest test files.
func (c *testChange) canaries(project fs.FS, guard Guard, command suite.Command) (all []*suite.Canaries) {
	try := func(name, text string) {
		if each := suite.NewCanaries(name, text); each != nil && command.Runs(name) {
			all = append(all, each)
		}
	}
	own := c.paths()
	for _, name := range own {
		try(name, c.texts[name])
	}
	if len(all) > 0 || len(own) == 0 {
		return all
	}
	changed := touched(c.files, everything)
	others := keep(slices.Collect(suite.Files(project)), func(name string) bool {
		return guard.IsTest(name) && command.Runs(name) && !slices.Contains(changed, name)
	})
	distance := func(name string) (n int) {
		for dir := path.Dir(own[0]); dir != "." && !strings.HasPrefix(name, dir+"/"); dir = path.Dir(dir) {
			n++
		}
		return n
	}
	slices.SortStableFunc(others, func(a, b string) int { return distance(a) - distance(b) })
	for i := 0; i < len(others) && len(all) < maxBorrowedFiles; i++ {
		try(others[i], suite.Read(project, others[i]))
	}
	return all
}

// renamed returns the removed tests of which most lines live on in the given tests.
func (c *testChange) renamed(into declarations) declarations {
	found, alive := declarations{}, map[string]bool{}
	for _, test := range into {
		for line := range strings.Lines(test.Text) {
			alive[strings.TrimSpace(line)] = true
		}
	}
	for name, old := range c.removed {
		// Lines such as a closing brace are in every test.
		body := keep(strings.Split(old.Text, "\n")[1:], func(line string) bool {
			return strings.ContainsFunc(line, unicode.IsLetter) && !strings.Contains(line, name.name)
		})
		shared := keep(body, func(line string) bool { return alive[strings.TrimSpace(line)] })
		if len(body) > 1 && 2*len(shared) >= len(body) {
			found[name] = old
		}
	}
	return found
}

// rewrite changes regular files in a folder that no sandbox has had yet. One that is gone is passed over.
func rewrite(dir string, change func(name, text string) string, names ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		info, err := root.Lstat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := root.ReadFile(name)
		if err == nil {
			err = errors.Join(root.Remove(name), root.WriteFile(name, []byte(change(name, string(data))), info.Mode()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setModules puts modules of tests in the place of those that the files have.
func setModules(dir string, modules map[string]string) error {
	return rewrite(dir, func(name, text string) string {
		code, _ := suite.SplitInline(name, text)
		return code + "\n" + modules[name]
	}, slices.Collect(maps.Keys(modules))...)
}
