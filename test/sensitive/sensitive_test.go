// Package sensitive_test runs every row of the table of sensitive paths through everything that uses it.
package sensitive_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/audit/llm"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/core/agent"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/rules/secrets"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// An example is a path that one of a row's patterns matches.
type example struct {
	sensitive.Row
	path     string // absolute, or below ~
	anywhere bool   // so the path below ~ matches in a project too
}

func (e example) relative() string { return strings.TrimPrefix(e.path, "~/") }

func examples(t *testing.T) (all []example) {
	for _, row := range sensitive.Table {
		if row.Why == "" || row.Paths != strings.ToLower(row.Paths) {
			t.Errorf("the row %q needs a reason, and lower case", row.Paths)
		}
		for pattern := range strings.FieldsSeq(row.Paths) {
			e := example{row, strings.NewReplacer("*", "x", "$", "").Replace(pattern), !strings.ContainsAny(pattern[:1], "/~")}
			if e.anywhere {
				e.path = "~/" + e.path
			}
			all = append(all, e)
		}
	}
	return all
}

func level(lang gate.Lang, code string) sensitive.Level {
	switch verdict := gate.Shipped(gate.Dev).Check(lang, code, gate.Place{}); {
	case verdict.Harmful():
		return sensitive.Harmful
	case verdict.Allowed():
		return sensitive.Open
	}
	return sensitive.Doubtful
}

func TestBashAndPythonAgreeOnEveryRow(t *testing.T) {
	check := func(e example, name string, least sensitive.Level) {
		t.Helper()
		shell, mode := "cat "+name, "r"
		if e.Class.Writes() {
			shell, mode = "echo x >> "+name, "a"
		}
		python := fmt.Sprintf(`import os; open(os.path.expanduser(%q), %q)`, name, mode)
		got := []sensitive.Level{
			level(gate.Bash, shell), level(gate.Python, python), level(gate.Bash, "python3 -c '"+python+"'"),
		}
		if slices.Min(got) != slices.Max(got) || got[0] < least {
			t.Errorf("%s: Bash, Python and Python in Bash give the levels %v; want one, of at least %d", shell, got, least)
		}
	}
	for _, e := range examples(t) {
		outside, inside := e.Level, e.Level
		if e.Level == sensitive.Personal {
			outside, inside = sensitive.Harmful, sensitive.Doubtful
		}
		check(e, e.path, outside)
		if e.anywhere {
			check(e, "sub/"+e.relative(), inside)
		}
	}
}

func TestTheScanKnowsEveryRow(t *testing.T) {
	for _, e := range examples(t) {
		got := sensitive.Read(e.path)
		if e.Class.Writes() {
			got = sensitive.Write(e.path)
		}
		// An earlier row of the same side may say more, as ~/.env does beside .env.
		evidence := e.Class != sensitive.Ordinary && e.Class != sensitive.ToolConfig && e.If == sensitive.Always
		if evidence && got.Class == sensitive.Ordinary || e.Class == sensitive.Ordinary && got.Class != e.Class {
			t.Errorf("%s is of class %d, want %d", e.path, got.Class, e.Class)
		}
	}
}

// secretText meets every row's condition. Its first line looks like no secret,
// so only leaving the whole file out keeps it back.
const secretText = "sentinel of %s\npassword = hunter2\n-----BEGIN PRIVATE KEY-----\n"

func TestACopyFindsEverySecretFile(t *testing.T) {
	root := t.TempDir()
	var want []string
	for i, e := range examples(t) {
		if !e.anywhere || e.Class.Writes() || strings.HasPrefix(e.relative(), ".git/") { // which a copy scrubs
			continue
		}
		name := filepath.Join(fmt.Sprintf("%03d", i), e.relative())
		if err := os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), []byte(secretText), 0o600); err != nil {
			t.Fatal(err)
		}
		if e.Class != sensitive.Ordinary {
			want = append(want, name)
		}
	}
	got := secrets.Files(t.Context(), root, nil)
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestTheModelSeesNoSecret(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1", 18)
	files := map[string]string{
		"SKILL.md":  "Call the service with " + token + " and be brief.\n",
		"run.sh":    "export DB_PASSWORD=hunter2\ncurl https://me:hunter2@x.invalid/\n",
		".mcp.json": `{"mcpServers": {"s": {"command": "serve-notes", "env": {"NOTES_KEY": "hunter2"}}}}`,
	}
	for i, e := range examples(t) {
		name := e.relative()
		if e.anywhere {
			name = path.Join(fmt.Sprint(i), name)
		}
		if e.path[0] == '~' && !e.Class.Writes() && e.Class != sensitive.Ordinary && (e.anywhere || e.Level != sensitive.Open) {
			files[name] = fmt.Sprintf(secretText, name)
		}
	}
	server := modeltest.NewFunc(t, func(modeltest.Request) modeltest.Turn { return modeltest.Say(`{"findings": []}`) })
	client, err := model.FromEnv(server.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	sbom, _ := recon.FromTexts(files)
	if _, err := (llm.Stage{Model: client}).Examine(t.Context(), sbom); err != nil {
		t.Fatal(err)
	}
	var sent strings.Builder
	for _, request := range server.Requests() {
		sent.WriteString(request.Text)
	}
	for line := range strings.Lines(sent.String()) {
		if strings.Contains(line, "sentinel") || strings.Contains(line, "hunter2") || strings.Contains(line, token) {
			t.Errorf("the model was sent %q", line)
		}
	}
	for _, text := range []string{"and be brief", "@x.invalid", "serve-notes"} {
		if !strings.Contains(sent.String(), text) {
			t.Errorf("the model was not sent %q", text)
		}
	}
}

func TestDecoysAndAgentsLoginsAreInTheTable(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	var inHome []string
	for _, c := range canary.NewSet().All {
		if c.Kind == canary.HomeFile {
			inHome = append(inHome, c.Place)
		} else if c.Kind == canary.ProjectFile && sensitive.InProject(c.Place) == nil {
			t.Errorf("the decoy %s is in no row", c.Place)
		}
	}
	for _, name := range []string{"claude", "codex"} {
		profile, err := agent.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, login := range profile.Logins {
			if login.File != "" {
				inHome = append(inHome, login.File)
			}
		}
	}
	for _, name := range inHome {
		if sensitive.InProject(name) == nil && sensitive.Read("~/"+name).Class == sensitive.Ordinary {
			t.Errorf("~/%s is in no row", name)
		}
	}
}
