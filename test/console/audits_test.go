package console_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestTheAuditsPage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	copyExample(t, u, "malicious-skill")
	u.Write("odd/SKILL.md", "---\nname: \""+markup+"\"\ndescription: An inert fixture\n---\nHidden \u202e"+markup+"\n")
	s := serve(t, u, "--timeout", "1m")
	b := open(t, s, "audits")
	b.enter("[name=target]", "nonesuch")
	b.click("Audit")
	b.see("[role=alert]", "nonesuch")
	b.enter("[name=target]", "malicious-skill")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see(".verdict", "malicious-skill", "block")
	b.see("main", "VERIFIED")
	var report struct {
		Findings []struct {
			Path, Excerpt string
			Line          int
		}
	}
	s.must("GET /v1/audits/0", nil).into(t, &report)
	if len(report.Findings) == 0 {
		t.Fatal("there are no findings")
	}
	first := report.Findings[0]
	wantText(t, b.text(".finding:first-child"), fmt.Sprintf("%s:%d", first.Path, first.Line), first.Excerpt)
	b.look("scorecard")

	var odd struct{ Receipt struct{ Index int } }
	check(t, json.Unmarshal(s.finish("POST /v1/audits", object{"target": "~/project/odd", "no_sandbox": true}).Result, &odd))
	b.visit(fmt.Sprint("audits/", odd.Receipt.Index))
	b.see(".cited", markup)
	b.look("hostile-scorecard")

	b.click("Audits")
	b.see("tbody", "malicious-skill")
	u.Write("plain/SKILL.md", "---\nname: plain\ndescription: Says hello\n---\nSay hello.\n")
	u.Must("airlock", "audit", "plain")
	b.see("tbody tr:first-child", "plain", "allow")
	b.look("audits")
	wantText(t, s.must("GET /v1/audits?offset=2", nil).body, `"total":3`, "malicious-skill")
	s.refused(404, "no such audit", "GET /v1/audits/99", nil)
}

func TestAScorecardIsVerifiedOnlyWithItsReceiptInTheLedger(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write("old/SKILL.md", "---\nname: old\ndescription: Says hello\n---\nSay hello.\n")
	u.Write("new/SKILL.md", "---\nname: new\ndescription: Says hello\n---\nSay hello.\n")
	u.Must("airlock", "audit", "old")
	u.Must("sh", "-c", `cd ~/.local/state/airlock && mv ledger ledger.old`)
	u.Must("airlock", "audit", "new")
	s := serve(t, u)
	b := open(t, s, "audits/0")
	b.see(".verdict", "old")
	b.see("main", "not in this ledger")
	b.visit("audits/1")
	b.see(".verdict", "new")
	b.see("main", "VERIFIED")

	u.Must("sh", "-c", `sed -i '2s/"grade":"A"/"grade":"B"/' ~/.local/state/airlock/audit/reports/0.jsonl`)
	b.visit("audits/0")
	b.see("main", "differs from its receipt in the grade")
}
