package gitfile

import (
	"bytes"
	"crypto/sha1"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// git runs the real thing in dir, and returns its output and whether it succeeded.
func git(t testing.TB, dir string, args ...string) (string, bool) {
	cmd := exec.Command(testenv.Tool(t, "git"), args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	return string(out), err == nil
}

func write(t testing.TB, dir, name, content string) {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

var names = []string{"a.o", "b", "d/a.o", "d/b", "d/e/b", "x/d/c", "#h", "!n", "s ", "7", "]"}

func newRepository(t testing.TB) string {
	dir := t.TempDir()
	git(t, dir, "init")
	for _, name := range names {
		write(t, dir, name, "")
	}
	return dir
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	dir := newRepository(t)
	for _, text := range []string{
		"*.o", "/b", "b/", "d/", "d/b", "d/*", "d/**", "**/d/c", "d/**/b", "*.o\n!d/a.o", "d\n!d/b", "#h", `\#h`, `\!n`, "b  ", `s\ `,
		"?", "[a-c]", "[!a-c]", "[[:digit:]]", "[]]", "[", "\ufeffb\r\n\r\n*.o\r\n", "*\n!*/\n!b",
	} {
		write(t, dir, ".gitignore", text)
		ignoredByGit, _ := git(t, dir, "ls-files", "-zoi", "--exclude-standard")
		rules := ParseIgnore([]byte(text))
		for _, name := range names {
			got, _ := rules.Match(name, false)
			for above := filepath.Dir(name); above != "." && !got; above = filepath.Dir(above) {
				got, _ = rules.Match(above, true)
			}
			if got != strings.Contains("\x00"+ignoredByGit, "\x00"+name+"\x00") {
				t.Errorf("rules %q ignore %q: %v, unlike git", text, name, got)
			}
		}
	}
}

func indexOf(t testing.TB, version string) []byte {
	dir := newRepository(t)
	git(t, dir, "add", "d", "b")
	git(t, dir, "add", "--intent-to-add", "a.o")
	git(t, dir, "update-index", "--index-version", version)
	data, err := os.ReadFile(filepath.Join(dir, ".git/index"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestIndexOfEachVersion(t *testing.T) {
	for _, version := range []string{"3", "4"} {
		index, dir := indexOf(t, version), newRepository(t)
		var seen []string
		if !UpdateIndex(index, sha1.Size, func(name string, stat *Stat) { seen, stat.Inode = append(seen, name), 4242 }) {
			t.Fatalf("version %s cannot be read", version)
		}
		if want := slices.Sorted(slices.Values(names[:5])); !slices.Equal(seen, want) {
			t.Errorf("version %s has %q, not %q", version, seen, want)
		}
		write(t, dir, ".git/index", string(index))
		if listed, _ := git(t, dir, "ls-files", "--debug"); strings.Count(listed, "ino: 4242") != len(seen) {
			t.Errorf("git reads version %s as\n%s", version, listed)
		}
		if sum := sha1.Sum(index[:len(index)-sha1.Size]); !bytes.HasSuffix(index, sum[:]) {
			t.Errorf("version %s has a wrong checksum", version)
		}
	}
}

func TestConfigValueAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	for _, text := range []string{
		"[core]\nhooksPath = a # note", "\ufeff[Core]\r\n\r\n\thookspath=\"a;b\"\r\n", "[core] hooksPath = a\nhooksPath = b",
		"[core]\nhooksPath = a\\\nb\n", "[core]\r\nhooksPath = a\\\r\nb\r\n", "[core \"x\"]\nhooksPath = a", "[core]\n# hooksPath = a",
		"[core]\n# a note \\\nhooksPath = a\n",
	} {
		write(t, dir, "config", text)
		want, _ := git(t, dir, "config", "-f", "config", "core.hooksPath")
		if got := ConfigValue([]byte(text), "core", "hookspath"); got != strings.TrimSuffix(want, "\n") {
			t.Errorf("%q gives %q, and git %q", text, got, want)
		}
	}
}

func FuzzIndex(f *testing.F) {
	f.Add(indexOf(f, "3"))
	f.Add(indexOf(f, "4"))
	f.Fuzz(func(t *testing.T, data []byte) {
		index, body := bytes.Clone(data), max(len(data)-sha1.Size, 0)
		if UpdateIndex(index, sha1.Size, func(string, *Stat) {}); !bytes.Equal(index[:body], data[:body]) {
			t.Error("an update of nothing changed the index")
		}
	})
}

func FuzzIgnore(f *testing.F) {
	f.Add("**/a[[:digit:]]*\n!b/\n", "x/a1")
	f.Fuzz(func(t *testing.T, text, name string) {
		if _, decided := ParseIgnore([]byte(text)).Match(name, true); !decided {
			if ignored, _ := ParseIgnore([]byte(text)).Match(name, false); ignored {
				t.Error("a rule fits a file, and not a folder of its name")
			}
		}
	})
}

func FuzzConfigLosesItsPasswords(f *testing.F) {
	f.Add("[a \"b\"]\nkey = \"c\\\n")
	f.Fuzz(func(t *testing.T, text string) {
		scrubbed := scrubConfig([]byte(text + "\n\n[remote \"o\"]\nurl = https://me:SECRET@example.invalid/\n"))
		if bytes.Count(scrubbed, []byte("SECRET")) > strings.Count(text, "SECRET") {
			t.Errorf("%q is left", scrubbed)
		}
	})
}
