package python

import (
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/airlock/airlock/internal/testenv"
)

var (
	everyNth  = flag.Int("python.every", 12, "compare every nth file of the standard library; 1 is all of it")
	mutations = flag.Int("python.mutations", 6000, "how many mutated programs to compare")
	seed      = flag.Uint64("python.seed", 1, "the seed of the mutations")
)

func cpython(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Installed(t, "conda/python3.13/bin/python3.13"), append([]string{"-I", "-B", "-X", "utf8"}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{}, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("python %.60q: %v\n%s", args, err, stderr.String())
	}
	return string(out)
}

// compare demands that both parsers accept the same programs and build the same
// trees, but for the refusals that the package comment lists.
func compare(t *testing.T, programs []string) (accepted int) {
	t.Helper()
	var input strings.Builder
	for _, program := range programs {
		input.WriteString(hex.EncodeToString([]byte(program)) + "\n")
	}
	answers := strings.Split(strings.TrimSuffix(cpython(t, input.String(), "testdata/oracle.py"), "\n"), "\n")
	if len(answers) != len(programs) {
		t.Fatalf("%d answers for %d programs", len(answers), len(programs))
	}
	excused, differing := 0, 0
	for i, program := range programs {
		module, err := Parse(program)
		refused := strings.HasPrefix(answers[i], "refused")
		var refusal *Error
		var difference string
		switch {
		case err != nil && refused:
		case errors.As(err, &refusal) && (refusal.Fault == Encoding || strings.Contains(refusal.Message, "formal name")):
			excused++
		case strings.Contains(answers[i], "is required for Constant"): // a fault of CPython's, on f'{a:{b=:{c=}}}'
		case err != nil:
			difference = "only CPython accepts it: " + err.Error()
		case refused:
			difference = "only CPython " + answers[i]
		default:
			accepted++
			difference = treeDifference(module, answers[i])
		}
		if difference != "" {
			t.Errorf("%.600q\n%s", program, difference)
			if differing++; differing == 15 {
				t.FailNow()
			}
		}
	}
	t.Logf("%d programs: %d accepted by both, %d refused only here for an encoding or a character's alias", len(programs), accepted, excused)
	return accepted
}

func treeDifference(module *Module, want string) string {
	var d dumper
	d.node(module, false)
	if got := d.String(); got != want {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		from := max(0, same-60)
		return fmt.Sprintf("here:    %.200s\nCPython: %.200s", got[from:], want[from:])
	}
	walked := 0
	Walk(module, func(Node) bool { walked++; return true })
	if walked != d.nodes {
		return fmt.Sprintf("Walk visits %d of %d nodes", walked, d.nodes)
	}
	return ""
}

func standardLibrary(t testing.TB) []string {
	var sources []string
	seen := 0
	err := filepath.WalkDir(testenv.Installed(t, "conda/python3.13/lib/python3.13"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".py" {
			return err
		}
		if seen++; seen%*everyNth != 0 {
			return nil
		}
		source, err := os.ReadFile(path)
		sources = append(sources, string(source))
		return err
	})
	if err != nil || len(sources) == 0 {
		t.Fatalf("found %d files: %v", len(sources), err)
	}
	return sources
}

// corners returns the programs of testdata/corners.txt: one a line, with ⏎ for
// a line feed, ⇥ for a tab, ␍ for a carriage return and ␌ for a form feed.
func corners(t testing.TB) []string {
	text, err := os.ReadFile("testdata/corners.txt")
	if err != nil {
		t.Fatal(err)
	}
	programs := strings.Split(string(text), "\n")
	controls := strings.NewReplacer("⏎", "\n", "⇥", "\t", "␍", "\r", "␌", "\f")
	for i := range programs {
		programs[i] = controls.Replace(programs[i])
	}
	return programs
}

func TestAgreesOnStandardLibrary(t *testing.T) {
	sources := standardLibrary(t)
	if accepted := compare(t, sources); accepted < len(sources)*99/100 {
		t.Errorf("only %d of %d files were accepted", accepted, len(sources))
	}
}

func TestAgreesOnCorners(t *testing.T) {
	programs := corners(t)
	for n := -1; n <= 1; n++ {
		var blocks, fstrings strings.Builder
		for depth := range maxIndents + n + 1 {
			blocks.WriteString("if x:\n" + strings.Repeat(" ", depth+1))
		}
		fstrings.WriteString(strings.Repeat("f'{", maxFStrings+n) + "x" + strings.Repeat("}'", maxFStrings+n))
		brackets := strings.Repeat("[", maxBrackets+n) + strings.Repeat("]", maxBrackets+n)
		programs = append(programs, blocks.String()+"y", fstrings.String(), brackets, strings.Repeat("7", maxDigits+n))
	}
	compare(t, programs)
}

// splices are what mutations insert.
var splices = append(strings.Fields(`( ) [ ] { } {{ }} , : ; . ... = := == != ! !r * ** / // - -> @ | ~ < > += \ # ' " ''' """
	f' f" rb' b" u' _ 0 1 0x 1e 1_ .5 j \N \x \u \0 é ﬁ ª · € if else elif for in is not and or as async await lambda yield from
	import del with try except finally match case type class def return global None True pass`),
	" ", "    ", "\t", "\f", "\v", "\n", "\n ", "\r", "\r\n", "\\\n", "\x00", "\x1a", "\ufeff", "\u00a0", "\u2028", "\xff", " if ", " for ", " as ")

func mutate(random *rand.Rand, program string) string {
	from := random.IntN(len(program) + 1)
	to := min(len(program), from+random.IntN(6))
	splice := splices[random.IntN(len(splices))]
	switch random.IntN(5) {
	case 0:
		return program[:from] + program[to:]
	case 1:
		return program[:from] + splice + program[to:]
	case 2:
		elsewhere := random.IntN(len(program) + 1)
		return program[:elsewhere] + program[from:to] + program[elsewhere:]
	case 3: // between two tokens, where more mutations stay valid
		from += max(0, strings.IndexAny(program[from:], " ,:()[]{}\n"))
	}
	return program[:from] + splice + program[from:]
}

// fragments cuts sources into short runs of whole lines that parse.
func fragments(random *rand.Rand, sources []string, count int) []string {
	var files [][]string
	for _, source := range sources {
		files = append(files, strings.SplitAfter(source, "\n"))
	}
	var found []string
	for len(found) < count {
		lines := files[random.IntN(len(files))]
		first := random.IntN(len(lines))
		fragment := strings.Join(lines[first:min(len(lines), first+1+random.IntN(12))], "")
		if strings.HasPrefix(fragment, " ") {
			fragment = "if x:\n" + fragment
		}
		if module, err := Parse(fragment); err == nil && len(module.Body) > 0 {
			found = append(found, fragment)
		}
	}
	return found
}

func TestAgreesOnMutations(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	programs := fragments(random, standardLibrary(t), *mutations/2)
	for rare := corners(t); len(programs) < *mutations; {
		programs = append(programs, rare[random.IntN(len(rare))])
	}
	for i := range programs {
		for range 1 + random.IntN(2) {
			programs[i] = mutate(random, programs[i])
		}
	}
	// Only from a string, never from a file, does CPython let a final CRLF end a continued line.
	programs = slices.DeleteFunc(programs, func(program string) bool { return strings.HasSuffix(program, "\\\r\n") })
	if accepted := compare(t, programs); accepted < len(programs)/10 || accepted > len(programs)*9/10 {
		t.Errorf("%d of %d were accepted: the mutations test only one side", accepted, len(programs))
	}
}

func TestAgreesOnEveryCharacterOfAName(t *testing.T) {
	const script = `
import unicodedata
for code in [*range(128, 0x32400), *range(0xE0000, 0xE0200)]:
    c = chr(code)
    if unicodedata.category(c) == "Cn": print("?")
    elif not ("a" + c).isidentifier(): print("no")
    else: print("start" if c.isidentifier() else "continue", unicodedata.normalize("NFKC", "a" + c))`
	r := rune(128)
	for want := range strings.Lines(cpython(t, "", "-c", script)) {
		got := "no\n"
		if startsIdentifier(r) {
			got = "start " + normalize("a"+string(r), 1) + "\n"
		} else if continuesIdentifier(r) {
			got = "continue " + normalize("a"+string(r), 1) + "\n"
		}
		if got != want && want != "?\n" {
			t.Errorf("%U with Unicode %s: got %q, want %q", r, unicode.Version, got, want)
		}
		if r++; r == 0x32400 {
			r = 0xE0000
		}
	}
}

// TestSeesWhatRuns runs programs whose line ends and comments could hide a call,
// in each way that CPython takes source, and counts the calls in our tree.
func TestSeesWhatRuns(t *testing.T) {
	for _, program := range []string{
		"# comment\rprint(1)\n",
		"# comment\r\nprint(1)\r\r\nprint(1)",
		"# comment\fprint(1)\n# \v\x1c\u0085\u2028\u2029print(1)\n",
		"# comment \\\nprint(1)\n",
		"x = 'a\\\r'; print(1)\n",
		"x = 1\n\x0cprint(1) #\x1a\nprint(1)\n",
		"# coding: latin-1\rprint(1)\n#\\nprint(1)\n",
		"x = 1\n# coding: utf-7\n# +AAo-print(1)\n",
		"#\r#\r# coding: utf-7\n# +AAo-print(1)\n",
		"ｐｒｉｎｔ(1)\n",
	} {
		module, err := Parse(program)
		if err != nil {
			t.Fatalf("%q: %v", program, err)
		}
		want := ""
		Walk(module, func(node Node) bool {
			if name, ok := node.(*Name); ok && name.ID == "print" {
				want += "1\n"
			}
			return true
		})
		file := filepath.Join(t.TempDir(), "program.py")
		if err := os.WriteFile(file, []byte(program), 0o600); err != nil {
			t.Fatal(err)
		}
		ways := map[string]string{"-c": cpython(t, "", "-c", program), "a file": cpython(t, "", file)}
		if !strings.Contains(program, "latin-1") { // CPython cannot change the encoding of a pipe
			ways["a pipe"] = cpython(t, program, "-")
		}
		for way, got := range ways {
			if got != want {
				t.Errorf("%q from %s printed %q, but the tree says %q", program, way, got, want)
			}
		}
	}
}
