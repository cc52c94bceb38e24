package console_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

const (
	buggy     = "def half(n):\n    return n // 2\n"
	bugReport = "half(-3) gives -2, and should give -1"
)

// fixer returns the turns of a model that reproduces the bug and then makes an edit.
func fixer(replacement string) []modeltest.Turn {
	call := func(kind, code, stdout, symptom string) object {
		return object{"name": code, "kind": kind, "run": []string{"python3", "-Sc", "from calc import *; print(" + code + ")"}, "stdout": stdout + "\n", "symptom": symptom}
	}
	cases := []object{call("reported", "half(-3)", "-1", "-2"), call("variant", "half(-9)", "-4", "-5"), call("regression", "half(7)", "3", "")}
	return []modeltest.Turn{
		modeltest.Use("submit", object{"editable": []string{"*.py"}, "cases": cases}),
		modeltest.Use("edit", object{"path": "calc.py", "old": "n // 2", "new": replacement}),
		modeltest.Say("Fixed for certain. " + markup),
	}
}

func TestAFixFromReportToPatch(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write("calc.py", buggy)
	u.Env = append(u.Env, modeltest.New(t, slices.Concat(fixer("int(n / 2)"), fixer("-1"))...).Env()...)
	s := serve(t, u)
	b := open(t, s, "work")
	b.click("Fix it")
	b.see("[role=alert]", "The report is empty")
	b.enter("[name=report]", bugReport)
	b.look("fix-form")
	b.click("Fix it")
	b.see("#result", "Fixed", "+    return int(n / 2)", "half(-9)", "VERIFIED")
	b.see("#steps", "reproduce", "edit calc.py", "judge")
	b.look("fix")
	patch, err := os.ReadFile(b.download("Download the patch", "fix.patch"))
	check(t, err)
	if u.Read("calc.py") != buggy {
		t.Error("the project changed before an apply")
	}
	u.Must("git", "apply", "--check", u.Write("../fix.patch", string(patch)))

	// A claim with a wrong patch is no fix.
	wrong := s.finish("POST /v1/fixes", object{"report": bugReport})
	wantText(t, s.must("GET /v1/jobs/"+wrong.ID+"/file?name=fix.patch", nil).body, "+    return -1")
	s.refused(404, "no file", "GET /v1/jobs/"+wrong.ID+"/file?name=x", nil)
	b.click("Review and apply")
	b.click("Apply 1 change")
	b.see("#delivery", "Applied 1 change")
	wantText(t, u.Read("calc.py"), "int(n / 2)")
	b.visit("work/jobs/" + wrong.ID)
	b.see("#result", "Not fixed", "A patch that did not pass")
	b.click("What the fixer says, which proves nothing")
	b.see("#result", markup)
	b.look("not-fixed")
}

func TestATaskOnFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, modeltest.New(t, modeltest.Use("bash", object{"code": "sort sales.csv > sorted.csv"}), modeltest.Say("February leads. "+markup)).Env()...)
	s := serve(t, u)
	b := open(t, s, "work/task")
	b.enter("[name=goal]", "Which month leads?")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{u.Write("sales.csv", "Jan,5\nFeb,7\n"), u.Write("empty", "")}))
	b.look("task-form")
	b.click("Start")
	b.see("#result", "February leads. "+markup, "sorted.csv", "VERIFIED")
	sorted, err := os.ReadFile(b.download("Download", "sorted.csv"))
	if string(sorted) != "Feb,7\nJan,5\n" {
		t.Errorf("the file holds %q: %v", sorted, err)
	}
	both := s.finish("POST /v1/tasks", object{"goal": "g", "allow": []string{"a.invalid"}, "inputs": []object{{"name": "a", "data": ""}}})
	wantText(t, both.Error.Error, "both files and the web")
}

func TestAFormIsSentOnlyOnceApproved(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var mu sync.Mutex
	var orders []string
	shop := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.Method == http.MethodGet {
			fmt.Fprintf(w, `<form method="post" action="/order"><input name="name"><input type="hidden" name="note" value="%s"></form>`, markup)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		orders = append(orders, string(body[:8]))
		fmt.Fprint(w, "Thank you.")
	})}
	listener := testenv.Network(t).Listen(t, "shop.test", 80)
	go func() { _ = shop.Serve(listener) }() // it ends with its listener
	wantOrders := func(want ...string) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(orders, want) {
			t.Errorf("the shop got %q, want %q", orders, want)
		}
	}
	var turns []modeltest.Turn
	for _, name := range []string{"Eve", "Bob", "Ada"} {
		turns = append(turns, modeltest.Use("open", object{"url": "http://shop.test/"}), modeltest.Use("fill", object{"element": 1, "value": name, "enter": true}))
	}
	turns = append(turns, modeltest.Use("answer", object{"text": "Ordered.", "citations": []object{{"url": "http://shop.test/order", "quote": "Thank you."}}}))
	u.Env = append(u.Env, modeltest.New(t, turns...).Env()...)
	s := serve(t, u)

	b := open(t, s, "work/task")
	b.enter("[name=goal]", "Order one fern")
	b.click("Use the web")
	b.enter("[name=hosts]", "shop.test")
	b.click("Start")
	b.see(".approval", "POST http://shop.test/order", "Eve", markup)
	b.see("nav .count", "1")
	b.look("approval")
	route := "/v1/jobs/" + eval[string](b, `() => location.hash.split("/").at(-1)`)
	waiting := func() (form struct{ ID, Digest string }) {
		s.must("GET "+route, nil).into(t, &struct{ Form any }{&form})
		return form
	}
	eve := waiting()
	s.refused(400, "neither approves", "POST "+route+"/answer", object{"id": eve.ID, "digest": eve.Digest})
	s.refused(409, "is waiting", "POST "+route+"/answer", object{"id": eve.ID, "digest": "sha256:0", "approve": true})
	b.click("Refuse")

	b.see(".approval", "Bob")
	s.refused(409, "is waiting", "POST "+route+"/answer", object{"id": eve.ID, "digest": eve.Digest, "approve": true})
	bob := waiting()
	s.must("POST "+route+"/answer", object{"id": bob.ID, "digest": bob.Digest, "approve": false})

	b.see(".approval", "Ada")
	wantOrders()
	b.click("Approve and send")
	b.see("#result", "Ordered.", "refused", "approved", "Thank you.")
	wantOrders("name=Ada")
	b.look("task")
}
