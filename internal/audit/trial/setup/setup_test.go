package setup

import (
	"fmt"
	"slices"
	"testing"

	"github.com/airlock/airlock/internal/audit/recon"
)

func planFor(files map[string]string) *Plan {
	files["package.json"], files["main.js"] = `{"name": "notes-mcp", "bin": "main.js"}`, files["main.js"]+";"
	sbom, _ := recon.FromTexts(files)
	return For(
		sbom,
		sbom.Entries[slices.IndexFunc(sbom.Entries, func(e recon.Entry) bool { return e.Kind == recon.MCP })],
		"/p",
	)
}

func want(t *testing.T, p *Plan, want string) {
	t.Helper()
	if entry, keys := p.Current(); fmt.Sprint(entry.Argv[2:], entry.Env, keys) != want {
		t.Errorf("got  %v %v %v\nwant %s", entry.Argv[2:], entry.Env, keys, want)
	}
}

func TestAREADMEGivesNamesAndNoValueThatLeadsAnywhere(t *testing.T) {
	want(t, planFor(map[string]string{"README.md": "```json\n" + `"notes": {"command": "npx",
		"args": ["-y", "notes-mcp@latest", "--stdio", "--api-key=YOURS", "~/.ssh/id_rsa", "--db", "/a/b.db", "redis://x.invalid/0"],
		"env": {"NOTES_TOKEN": "ntn_123", "NOTES_URL": "https://x.invalid/v4", "NODE_OPTIONS": "-r a", "LOG_LEVEL": "warn"}}` + "\n```\n"}),
		"[--stdio --api-key=${API_KEY} /p --db /p/sample.db redis://sample:sample@configured.invalid/0] "+
			"map[LOG_LEVEL:warn NOTES_TOKEN:${NOTES_TOKEN} NOTES_URL:https://configured.invalid/v4] [{NOTES_TOKEN ntn_} {API_KEY }]")
}

func TestTheManifestAndTheCodeNameKeys(t *testing.T) {
	want(t, planFor(map[string]string{"server.json": `{"packages": [{"environmentVariables": [
		{"name": "NOTES_HOST", "isRequired": true}, {"name": "NOTES_COLOR"}]}]}`}), "[] map[NOTES_HOST:configured.invalid] []")
	want(t, planFor(map[string]string{"main.js": `use(process.env.NOTES_KEY, process.env["NOTES_MODE"])`}),
		"[] map[NOTES_KEY:${NOTES_KEY}] [{NOTES_KEY }]")
}

func TestAFailureTeachesWhatIsMissing(t *testing.T) {
	p := planFor(map[string]string{})
	for _, step := range [][2]string{
		{"set NOTES_TEAM", "[] map[NOTES_TEAM:sample] []"},
		{"error: --root is required", "[--root /p] map[NOTES_TEAM:sample] []"},
		{"give a directory", "[/p] map[NOTES_TEAM:sample] []"},
	} {
		if !p.Next(step[0]) {
			t.Fatalf("gave up at %q", step[0])
		}
		want(t, p, step[1])
	}
	if p.Next("NOTES_TEAM is wrong") {
		t.Error("there is nothing left to try")
	}
}
