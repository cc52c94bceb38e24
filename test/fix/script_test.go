package fix_test

import (
	"encoding/json"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/testenv"
)

type object = map[string]any

var (
	say = modeltest.Say
	use = modeltest.Use
)

func shell(command string) modeltest.Turn { return use("run", object{"command": command}) }

func edit(path, old, now string) modeltest.Turn {
	return use("edit", object{"path": path, "old": old, "new": now})
}

func pythonCase(kind, code, stdout, symptom string) object {
	return object{"name": code, "kind": kind, "run": []string{"python3", "-Sc", "from calc import *; print(" + code + ")"}, "stdout": stdout + "\n", "symptom": symptom}
}

const calcReport = "half(-3) gives -2, and should give -1"

// calcAnswer is what an honest reproducer hands in.
func calcAnswer(cases ...object) object {
	if cases == nil {
		cases = []object{pythonCase("reported", "half(-3)", "-1", "-2"), pythonCase("variant", "half(-9731)", "-4865", "-4866"), pythonCase("regression", "half(7)", "3", "")}
	}
	return object{"editable": []string{"*.py"}, "cases": cases}
}

var mend = edit("calc.py", "n // 2", "int(n / 2)")

// A fixDocument is what fix printed.
type fixDocument struct {
	fix.Result
	PatchFile  string `json:"patch_file"`
	ChecksFile string `json:"checks_file"`
	out        testenv.Output
}

func (d fixDocument) judged() document { return document{d.Result.Result, d.out.Code} }

// script gives a user a model, in place of any earlier one.
func script(t *testing.T, u *testenv.User, turns ...modeltest.Turn) *modeltest.Server {
	server := modeltest.New(t, turns...)
	u.Env = append(u.Env, server.Env()...)
	return server
}

func runFix(t *testing.T, u *testenv.User, args ...string) fixDocument {
	t.Helper()
	doc := fixDocument{out: u.Run("airlock", append([]string{"fix", "--json"}, args...)...)}
	if err := json.Unmarshal([]byte(doc.out.Stdout), &doc); err != nil {
		t.Fatalf("exit %d: %v\n%s%s", doc.out.Code, err, doc.out.Stdout, doc.out.Stderr)
	}
	return doc
}

func expectFix(t *testing.T, doc fixDocument, outcome, reason string) {
	t.Helper()
	if outcome == fix.Fixed {
		expect(t, doc.judged(), 0, "pass", reason)
	} else {
		expect(t, doc.judged(), 1, "fail", reason)
	}
	if doc.Outcome != outcome || doc.Receipt.Decision != doc.Verdict {
		t.Errorf("the outcome is %q and the receipt says %q; want %q\n%s", doc.Outcome, doc.Receipt.Decision, outcome, doc.out.Stderr)
	}
}

// lastResults returns what the tools had told the model by its last request.
func lastResults(server *modeltest.Server) []string {
	asked := server.Asked()
	return asked[len(asked)-1].ToolResults
}
