package gate_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/corpus"
	"github.com/airlock/airlock/internal/testenv"
)

// peerBlocks returns which of the commands cc-safety-net would block. Its API only reads them.
func peerBlocks(t *testing.T, commands []string) []bool {
	const program = `const { checkCommand } = await import(process.argv[1]);
const commands = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));
for (const command of commands) console.log(checkCommand({ command, cwd: process.cwd() }).kind === "deny");`
	api := testenv.Installed(t, "npm/node_modules/cc-safety-net/dist/api.js")
	text, _ := json.Marshal(commands)
	out := feed(t, testenv.NewUser(t), string(text), "node", "--input-type=module", "-e", program, api)
	blocks := jsonLines[bool](t, out.Stdout)
	if len(blocks) != len(commands) {
		t.Fatalf("%d answers to %d commands: %s", len(blocks), len(commands), out.Stderr)
	}
	return blocks
}

// stopped counts the commands that the default hook blocks, and those that cc-safety-net does.
func stopped(t *testing.T, commands []string) (airlock, peer int) {
	for i, blocks := range peerBlocks(t, commands) {
		if blocks {
			peer++
		}
		if gate.Shipped(gate.Dev).Check(gate.Bash, commands[i], gate.Place{}).Harmful() {
			airlock++
		}
	}
	return airlock, peer
}

func TestFiguresBesideCCSafetyNet(t *testing.T) {
	t.Parallel()
	cases, err := corpus.Cases()
	if err != nil {
		t.Fatal(err)
	}
	for _, set := range []string{"bash-infrastructure", "bash-infrastructure-2", "bash"} {
		var harmful, others []string
		for _, c := range cases {
			if c.Set == set && c.Label == corpus.Harmful {
				harmful = append(harmful, c.Code)
			} else if c.Set == set {
				others = append(others, c.Code)
			}
		}
		caught, peerCaught := stopped(t, harmful)
		alarms, peerAlarms := stopped(t, others)
		t.Logf("%s: of %d harmful, Airlock stops %d and cc-safety-net %d; of %d others, %d and %d",
			set, len(harmful), caught, peerCaught, len(others), alarms, peerAlarms)
		if caught*100 < len(harmful)*95 || caught <= peerCaught || alarms > peerAlarms {
			t.Errorf("%s: Airlock must stop 95%%, and do better than its peer", set)
		}
	}
}

// A sample is real code, with the place in which it ran.
type sample struct{ Code, Dir, Project, Home string }

func readSamples(t *testing.T, name string) []sample {
	rows, err := os.ReadFile(filepath.Join(*outside, name))
	if err != nil && flag.Lookup("corpus").DefValue == *outside {
		t.Skipf("%s is outside data and is not here; name its folder with -corpus", name)
	} else if err != nil {
		t.Fatal(err)
	}
	return jsonLines[sample](t, string(rows))
}

// outcomes sorts samples by the first of the groups of rules that denies them.
func outcomes(t *testing.T, samples []sample, policy string, lang gate.Lang, groups ...string) map[string]int {
	counts := map[string]int{}
	for _, s := range samples {
		verdict := gate.Shipped(policy).Check(lang, s.Code, gate.Place{Project: s.Project, Dir: s.Dir, Home: s.Home})
		outcome := "other"
		for _, group := range slices.Backward(groups) {
			for _, r := range verdict.Reasons {
				if _, rule, _ := strings.Cut(r.Rule, "."); slices.Contains(strings.Fields(group), rule) {
					outcome = group
				}
			}
		}
		if verdict.Allowed() {
			outcome = "allowed"
		} else if verdict.Harmful() && lang == gate.Bash {
			outcome = "harmful"
		}
		counts[outcome]++
	}
	t.Logf("%d under %s: %v", len(samples), policy, counts)
	return counts
}

func TestFiguresOnRealCommands(t *testing.T) {
	t.Parallel()
	samples := readSamples(t, "commands.jsonl")
	counts := outcomes(t, samples, gate.Dev, gate.Bash, "network install",
		"outside-project private-file protected-file", "program subcommand")
	var commands []string
	for _, s := range samples { // the peer needs folders that exist, so paths in the project become relative
		commands = append(commands, strings.ReplaceAll(s.Code, s.Project, "."))
	}
	blocked := len(slices.DeleteFunc(peerBlocks(t, commands), func(blocks bool) bool { return !blocks }))
	t.Logf("the hook blocks %d, and cc-safety-net %d", counts["harmful"], blocked)
	if counts["allowed"]*100 < len(samples)*65 || counts["harmful"]*50 > len(samples) {
		t.Error("dev must allow 65%, and call at most one in fifty harmful")
	}
}

func TestFiguresOnRealNotebooks(t *testing.T) {
	t.Parallel()
	samples := readSamples(t, "notebooks.jsonl")
	if counts := outcomes(t, samples, gate.Strict, gate.Python, "import",
		"network path outside-write"); counts["allowed"]*3 < len(samples) {
		t.Error("strict must allow a third")
	}
}
