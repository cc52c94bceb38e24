package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// write makes files below dir. Content that starts with #! is executable.
func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRanges(t *testing.T) {
	for _, c := range []struct{ text, in, out string }{
		{"20", "20.0.0 20.99.1", "19.9.9 21.0.0"},
		{"v20.11.1", "20.11.1", "20.11.0 20.11.2"},
		{"18.x || 20.x", "18.1.0 20.1.0", "19.0.0 21.0.0"},
		{"^18.17.0 || >= 20.3", "18.17.0 18.20.0 20.3.0 99.0.0", "18.16.9 19.0.0 20.2.9"},
		{"^0.2.3", "0.2.9", "0.3.0"},
		{"~3.10.2", "3.10.9", "3.10.1 3.11.0"},
		{"~=3.10", "3.10.0 3.14.0", "3.9.0 4.0.0"},
		{"~=3.10.2", "3.10.5", "3.11.0"},
		{">=3.9, <3.13, !=3.11.*", "3.9.0 3.10.4 3.12.9", "3.8.0 3.11.2 3.13.0"},
		{"==3.12.*", "3.12.7", "3.13.0"},
		{">18 <=20", "19.0.0 20.9.0", "18.5.0 21.0.0"},
		{"16.2 - 18", "16.2.0 18.9.0", "16.1.0 19.0.0"},
		{">=1.24rc1", "1.24.0", "1.23.9"},
		{"*", "0.0.1 99.0.0", ""},
	} {
		r, err := parseRange(c.text)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		}
		for want, list := range map[bool]string{true: c.in, false: c.out} {
			for text := range strings.FieldsSeq(list) {
				if v, _, _ := parseVersion(text); r.holds(v) != want {
					t.Errorf("%q holds %s: want %v", c.text, text, want)
				}
			}
		}
	}
	for _, bad := range []string{">=", "=>3", "pypy3.10", ">4 <3", "--channel evil", "99999999999999999999", strings.Repeat("1 ", 200)} {
		if r, err := parseRange(bad); err == nil {
			t.Errorf("%q was read as %v", bad, r)
		}
	}
}

func TestPins(t *testing.T) {
	for _, c := range []struct {
		files      map[string]string
		want, note string
	}{
		{map[string]string{"go.mod": "module m\n\ngo 1.22.1 // why\ntoolchain go1.23.4\nrequire (\n\tgo v1.99.0 x\n)\n"}, "go >=1.23.4", ""},
		{map[string]string{".nvmrc": "\ufeff# ours\r\n lts/Iron \r\n", "package.json": `{"engines":{"node":">=18"}}`}, "node lts/Iron", ""},
		{map[string]string{".nvmrc": "\xff\xfe2\x002\x00\r\x00\n\x00"}, "node 22", ""},
		{map[string]string{".nvmrc": "18", "sub/.nvmrc": "20"}, "node 20", ""},
		{map[string]string{".nvmrc": "system", "package.json": `{"engines":{"node":"4"}}`}, "", ""},
		{map[string]string{"package.json": `{"volta":{"node":"20.1.0"},"engines":["node >= 0.2"]}`}, "node 20.1.0", ""},
		{map[string]string{"package.json": `{}`, ".nvmrc": "\n"}, "node", ""},
		{map[string]string{"sub/package.json": `{}`, "package.json": `{"engines":{"node":"22"}}`}, "node 22", ""},
		{map[string]string{"sub/pyproject.toml": "[tool.ruff]", "pyproject.toml": "[project]\nrequires-python = '>=3.13'"}, "python >=3.13", ""},
		{map[string]string{".python-version": "3.12\n3.11\n"}, "python 3.12", ""},
		{map[string]string{"pyproject.toml": "[project]\nrequires-python = '>=3.10'"}, "python >=3.10", ""},
		{map[string]string{"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'"}, "python ^3.9", ""},
		{map[string]string{"rust-toolchain.toml": "[toolchain]\nchannel = '1.80.1'"}, "rust 1.80.1", ""},
		{map[string]string{"rust-toolchain": "nightly-2025-01-01"}, "", ""},
		{map[string]string{".tool-versions": "ruby 3.3.0\nnodejs 20.1.0 18.0.0\ngolang 1.22.0 # x"}, "go 1.22.0, node 20.1.0", ""},
		{map[string]string{"mise.toml": "[tools]\nnode = 22\npython = ['3.11', '3.10']\nrust = {version = 'latest'}"}, "node 22, python 3.11, rust latest", ""},
		{map[string]string{"package.json": `{"engines":`}, "", "cannot read the language version in package.json"},
		{map[string]string{".python-version": "my-virtualenv"}, "", `"my-virtualenv" is not a version`},
	} {
		root := t.TempDir()
		write(t, root, c.files)
		pins, notes := readPins(root, filepath.Join(root, "sub"))
		var got []string
		for _, p := range pins {
			got = append(got, p.String())
		}
		if note := strings.Join(notes, "\n"); strings.Join(got, ", ") != c.want || !strings.Contains(note, c.note) || c.note == "" && note != "" {
			t.Errorf("%q: got %q with notes %q, want %q", c.files, got, notes, c.want)
		}
	}
}

func FuzzPinFiles(f *testing.F) {
	for _, seed := range []string{"lts/*", "^18.17 || >= 20, != 21.*", "go 1.22\ntoolchain go1.23rc1", "[tools]\nnode = []", `{"engines":{"node":"1 - 2"}}`, "[toolchain]\nchannel='1.80'"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, kind := range pinFiles {
			wishes, _ := kind.read(data)
			for i := range languages {
				fits, _ := languages[i].parse(wishes[languages[i].name])
				for _, s := range fits {
					if !s.holds(s.from) {
						t.Errorf("%s gave the empty span %v", kind.name, s)
					}
				}
			}
		}
	})
}
