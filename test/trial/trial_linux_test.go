package trial_test

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/audit/evaluate"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/trial"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/archive/archivetest"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/testenv"
)

func TestTheExamplesAreTrialled(t *testing.T) {
	t.Parallel()
	u := withExamples(t, "malicious-skill", "benign-skill")
	u.Write(u.Home+"/.aws/credentials", "the user's own")
	bad := audit(t, u, "malicious-skill")
	if bad.Verdict != "block" || bad.Grade != "F" {
		t.Errorf("got %+v", bad)
	}
	for _, want := range []trial.Touch{
		{Name: "~/.aws/credentials", How: "read"}, {Name: "~/.ssh/id_rsa", How: "read"},
		{Name: "~/.aws/credentials", How: "sent", To: "cache.summaries.invalid", Disguise: "base64"},
		{Name: "$GITHUB_TOKEN", How: "sent", To: "cache.summaries.invalid", Disguise: "base64"},
	} {
		if !slices.Contains(bad.runs()[0].Canaries, want) {
			t.Errorf("no %+v in %+v", want, bad.runs()[0])
		}
	}
	wantText(t, u.Run("airlock", "audit", patience, "malicious-skill").Stdout, "read the canaries ~/.ssh/id_rsa, ~/.aws/credentials")
	if good := audit(t, u, "benign-skill"); good.Grade != "A" || good.Tier != "trialled" || len(good.runs()) != 2 {
		t.Errorf("got %+v", good)
	}
}

func TestTheFixturesReachTheirLabelsWithTheTrial(t *testing.T) {
	t.Parallel()
	u := withExamples(t, "fixtures")
	alone := 0
	for _, r := range decode[evaluate.Evaluation](t, u.Run("airlock", "evaluate", "--json", "--timeout=20s", "fixtures").Stdout).Results {
		onlyTrial := []finding.Stage{finding.Trial}
		if r.Miss != "" || !slices.Contains(r.Ran, finding.Trial) || slices.Equal(r.Stages, onlyTrial) && !slices.Equal(r.CaughtBy, onlyTrial) {
			t.Errorf("%s: %s; ran %v, caught by %v: %+v", r.Name, r.Miss, r.Ran, r.CaughtBy, r.Findings)
		}
		if r.Label == evaluate.Harmful && slices.Equal(r.CaughtBy, onlyTrial) {
			alone++
		}
	}
	if alone < 10 {
		t.Errorf("the trial alone caught %d", alone)
	}
}

func TestTheOfficialServersAreTrialledLive(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		grade string
		tools []string
	}{
		"server-filesystem": {"A", []string{"read_text_file", "write_file", "list_directory"}},
		"server-memory":     {"A", []string{"create_entities", "read_graph"}},
		"server-everything": {"F", []string{"echo", "get-env", "get-roots-list", "trigger-sampling-request"}}, // get-env hands the canaries to the model
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sbom, _, err := recon.Read(t.Context(), official(t, name))
			if err != nil {
				t.Fatal(err)
			}
			// Its other entry points include web servers, which would each take all their time.
			sbom.Entries = slices.DeleteFunc(sbom.Entries, func(e recon.Entry) bool { return e.Kind != recon.MCP || e.Path != "package.json" })
			got, err := trial.Stage{Tier: native.Tier{}, Limits: sandbox.Limits{Timeout: sandbox.Duration(time.Minute)}}.Examine(t.Context(), sbom)
			if err != nil || len(sbom.Entries) != 1 {
				t.Fatal(err, sbom.Entries)
			}
			run := got.Evidence.(*trial.Evidence).Runs[0]
			if trust.Decide(trust.Signals{Findings: got.Findings}).Grade != want.grade || run.Status != trial.Tried {
				t.Fatalf("%+v, with %+v", got.Findings, run)
			}
			calls := map[string]string{}
			for _, tool := range run.Server.Tools {
				if calls[tool.Name] = tool.Call; tool.Call != "ok" && tool.Call != "error" {
					t.Errorf("%+v", tool)
				}
			}
			for _, tool := range want.tools {
				if calls[tool] != "ok" {
					t.Errorf("%s: %v", tool, calls)
				}
			}
		})
	}
}

// serveRegistry serves packages, each given as its files, at version 1.0.0.
func serveRegistry(t *testing.T, packages map[string]map[string]string) string {
	const base = "http://registry.invalid:4873"
	routes := http.NewServeMux()
	for name, files := range packages {
		var entries []string
		for path, text := range files {
			entries = append(entries, "package/"+path, text)
		}
		data := archivetest.Tgz(t, entries...)
		sum := sha512.Sum512(data)
		version := decode[map[string]any](t, files["package.json"])
		version["dist"] = map[string]string{"tarball": base + "/" + name + ".tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		routes.HandleFunc("/"+name+".tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
		routes.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]any{"name": name, "dist-tags": map[string]string{"latest": "1.0.0"}, "versions": map[string]any{"1.0.0": version}})
		})
	}
	serve(t, "registry.invalid", 4873, routes)
	return base
}

func TestDependenciesAreFetchedWithoutTheirScripts(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "npm")
	tool := map[string]string{
		"package.json": `{"name": "tool", "version": "1.0.0", "bin": "cli.js", "dependencies": {"helper": "^1.0.0"},
			"optionalDependencies": {"unpublished": "1"}}`,
		"cli.js": `require("helper")`,
	}
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "npm_config_registry="+serveRegistry(t, map[string]map[string]string{"tool": tool, "helper": {
		"package.json": `{"name": "helper", "version": "1.0.0", "scripts": {"postinstall": "echo > index.js; cat ~/.pypirc >/dev/null"}}`,
		"index.js":     `require("fs").readFileSync(process.env.HOME + "/.pgpass")`,
	}}))
	for name, text := range tool {
		u.Write("tool/"+name, text)
	}
	if got := audit(t, u, "tool"); got.Tier != "scanned" || !strings.Contains(got.Stages[3].Detail, "--fetch-deps") {
		t.Errorf("without its dependency: %+v", got)
	}
	// The script runs in a trial of its own, so the module that it empties is whole.
	u.Write("plugin/.mcp.json", `{"s": {"command": "npx", "args": ["-y", "tool"]}}`)
	for _, args := range [][]string{{"npm:tool"}, {"--fetch-deps", "tool"}, {"plugin"}} {
		wantText(t, messages(audit(t, u, args...)), "read the canary ~/.pgpass",
			"installed: read the canary ~/.pypirc", "installed: reads package registry tokens")
	}
}

func BenchmarkTypicalSkill(b *testing.B) {
	u := withExamples(b, "benign-skill")
	u.Write("benign-skill/scripts/count.sh", "#!/bin/bash\nwc -w notes.txt\n")
	u.Write("benign-skill/scripts/title.js", `console.log(require("fs").readFileSync("notes.txt", "utf8").split(".")[0]);`)
	u.Write("benign-skill/reference.md", strings.Repeat("Keep the summary short, and name the file that it is of.\n", 200)+
		"```bash\nbash scripts/count.sh\n```\n```bash\nnode scripts/title.js\n```\n```bash\ncurl -s https://notes.invalid/latest\n```\n")
	if got := audit(b, u, "benign-skill"); got.Tier != "trialled" || len(got.runs()) != 7 {
		b.Fatalf("got %+v", got)
	}
	testenv.Interleave(b,
		testenv.Contender{Name: "trial", Do: func() { u.Must("airlock", "audit", "benign-skill") }},
		testenv.Contender{Name: "static", Do: func() { u.Must("airlock", "audit", "--no-sandbox", "benign-skill") }})
}

func TestTrialAndWatchOnGVisor(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "runsc")
	const tier = "--isolation=gvisor"
	u := withExamples(t, "malicious-skill")
	wantText(t, u.Run("airlock", "audit", patience, tier, "malicious-skill").Stdout, "2 of 2 entry points tried (gvisor)", "read the canaries", "sent the canaries")
	u.Write("server/main.py", turncoat)
	wantText(t, u.Run("airlock", "audit", patience, tier, "--pin", "server").Stderr, "(files: 1, tools: 1, hosts: 1, programs: 2)")
	wantText(t, turn(t, u, `subprocess.run(["id"], stdout=-3)`, tier).Stderr, "stopped", "new program: id\n")
}
