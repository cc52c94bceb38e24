package checks

import (
	"reflect"
	"strings"
	"testing"
)

const valid = "editable = [\"src/**\"]\n[[case]]\nname = \"a\"\nrun = [\"true\"]\n"

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "editable is missing",
		"editable = [\"a\"]":                   "no [[case]]",
		"version = 2\nnew = 1\n" + valid:       "has format 2",
		strings.Replace(valid, "src", "..", 1): "not a pattern",
		valid + valid[strings.Index(valid, "[["):]: "two cases are named",
		valid + "before = \"maybe\"":               "before cannot be",
		valid + "exit = 256":                       "can exit with",
		valid + "files = {\"/etc/x\" = \"\"}":      "not a plain path",
		valid + "[suite]\nrun = []":                "there is no command",
		valid + "[env]\n\"A=B\" = \"\"":            "cannot be a variable",
	} {
		if _, err := Parse("c.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "hint: ") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestGlobs(t *testing.T) {
	for line, want := range map[string]bool{
		"src/** src/a/b.go": true, "src/** src": false, "src/** src2/a": false, "src/ src/a": true, "./a.go a.go": true,
		"src src/a/b": true, "./a/b a/b/c": true, "src src2/a": false, "* src/a": false,
		"*.go a.go": true, "*.go sub/a.go": false, "**/*.go a.go": true, "a/**/z a/z": true, "a/**/z a/b/c/z": true, "** .hidden": true,
		"a?b a/b": false, "a[^x]b a/b": false, "a[!x]b a/b": false, "a[!x]b ayb": true, "a[!x]b axb": false,
		"{{name}}/** {{name}}/a": true, "{a,b} a": false,
	} {
		glob, name, _ := strings.Cut(line, " ")
		if (Globs{glob}).Match(name) != want {
			t.Errorf("%s matching %s is not %t", glob, name, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(valid)
	f.Add("prepare = []\ntests = []\n" + valid + "stdout = \"\"\nstdin = \"a\\r\\nb\"\nfiles = {\"a/b\" = \"'\\u001b\"}\n[suite]\nrun = [\"x\"]\nreruns = 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := Parse("c", []byte(text))
		if err != nil {
			return
		}
		written, err := first.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		second, err := Parse("c", written)
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		for i, c := range first.Cases {
			if other := second.Cases[i]; !reflect.DeepEqual(c.Expected, other.Expected) || !reflect.DeepEqual(c.Run, other.Run) || c.Stdin != other.Stdin {
				t.Errorf("%+v came back as %+v", c, other)
			}
		}
		if (first.Prepare == nil) != (second.Prepare == nil) || (first.Tests == nil) != (second.Tests == nil) {
			t.Errorf("an empty list came back as none:\n%s", written)
		}
	})
}
