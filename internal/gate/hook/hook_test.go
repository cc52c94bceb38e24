package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var claude = Agents()[0]

var settingsFiles = map[string]string{
	"empty object": "{}\n",
	"one line":     `{"z":1.0,"a":"<é>\u00e9","big":12345678901234567890}`,
	"tabs":         "{\n\t\"model\": \"x\"\n}\n",
	"BOM and CRLF": "\ufeff\r\n{\r\n  \"model\": \"x\"\r\n}\r\n",
	"other events": `{"hooks": {"Stop": [{"hooks": []}]}, "last": null}`,
	"other hooks":  "{\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"mine\"}]}\n    ]\n  }\n}\n",
	"a look-alike": `{"hooks":{"PreToolUse":[{"hooks":[{"command":"other-tool hook claude || exit 2"}]}]}}`,
}

func settingsWith(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestUninstallGivesBackEveryByte(t *testing.T) {
	for name, before := range settingsFiles {
		path := settingsWith(t, before)
		for i, step := range []struct {
			program string
			flags   []string
			changes bool
		}{{"/old/airlock", nil, true}, {"/old/airlock", nil, false}, {"/my tools/airlock-1.2", []string{"--strict"}, true}} {
			if changed, err := claude.Install(path, step.program, step.flags...); err != nil || changed != step.changes {
				t.Errorf("%s, step %d: changed %v, %v", name, i, changed, err)
			}
		}
		installed := contentOf(t, path)
		if !strings.Contains(installed, `"'/my tools/airlock-1.2' hook claude --strict || exit 2"`) || strings.Contains(installed, "/old/") ||
			!json.Valid([]byte(strings.TrimPrefix(installed, "\ufeff"))) || strings.Contains(before, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
			t.Errorf("%s became %q", name, installed)
		}
		if changed, err := claude.Uninstall(path); err != nil || !changed || contentOf(t, path) != before {
			t.Errorf("%s came back as %q: %v", name, contentOf(t, path), err)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o640 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}

func TestANeighbourInTheSameGroupStays(t *testing.T) {
	path := settingsWith(t, `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"airlock hook claude"},{"command":"mine"}]}]}}`)
	if _, err := claude.Uninstall(path); err != nil || contentOf(t, path) != `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"mine"}]}]}}` {
		t.Errorf("%s: %v", contentOf(t, path), err)
	}
}

func TestALinkToTheSettingsStaysALink(t *testing.T) {
	for _, target := range []string{settingsWith(t, "{}"), filepath.Join(t.TempDir(), "not-yet.json")} {
		link := filepath.Join(t.TempDir(), "link.json")
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
		if _, err := claude.Install(link, "/bin/airlock"); err != nil {
			t.Fatal(err)
		}
		if now, _ := os.Readlink(link); now != target || !strings.Contains(contentOf(t, target), "hook claude") {
			t.Errorf("the link points to %q", now)
		}
	}
}

func TestBrokenSettingsAreLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"{\n// a comment\n}": "line 2", `{"a":`: "line 1", "[]": "not a JSON object", "\xff\xfe{\x00}\x00": "UTF-8",
		`{"hooks": []}`: "hooks is not an object", `{"hooks": {"PreToolUse": {}}}`: "hooks.PreToolUse is not a list",
	} {
		path := settingsWith(t, text)
		if _, err := claude.Install(path, "/bin/airlock"); err == nil || !strings.Contains(err.Error(), want) || contentOf(t, path) != text {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestEventsOfEveryShape(t *testing.T) {
	for text, want := range map[string]Event{
		`{"tool_name":"Bash","cwd":"/p","tool_input":{"command":"ls","Command":"pwd"}}`:    {Tool: "Bash", IsShell: true, Command: "ls", Dir: "/p"},
		`{"tool_name":"shell","cwd":"/p","tool_input":{"command":["sh","-c","ls; pwd"]}}`:  {Tool: "shell", IsShell: true, Command: "sh -c 'ls; pwd'", Dir: "/p"},
		`{"tool_name":"exec_command","cwd":"/p","tool_input":{"cmd":"ls","workdir":".."}}`: {Tool: "exec_command", IsShell: true, Command: "ls", Dir: "/"},
		`{"tool_name":"Task","tool_input":7}`:                                              {Tool: "Task"},
	} {
		if got, err := ReadEvent(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(`{"tool_name":"Bash","cwd":"/p","tool_input":{"command":["a","b c"],"workdir":"x"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if event, err := ReadEvent(strings.NewReader(text)); err == nil && (event.IsShell && !filepath.IsAbs(event.Dir) || !event.IsShell && event.Tool == "") {
			t.Errorf("%+v", event)
		}
	})
}

func FuzzSettings(f *testing.F) {
	for _, text := range settingsFiles {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		doc, err := parseDocument(text)
		if err != nil || claude.removeFrom(doc) != nil || doc.appendTo([]string{"hooks", "PreToolUse"}, object{"hooks": []byte(`[{"command":"airlock hook claude"}]`)}) != nil {
			return
		}
		if trail, _ := claude.findIn(doc); trail == nil || !json.Valid(doc.data[doc.start:]) {
			t.Fatalf("installed as %q", doc.data)
		}
		if err := claude.removeFrom(doc); err != nil || !json.Valid(doc.data[doc.start:]) || bytes.Count(doc.data, []byte("airlock")) > bytes.Count(text, []byte("airlock")) {
			t.Errorf("uninstalled as %q: %v", doc.data, err)
		}
	})
}
