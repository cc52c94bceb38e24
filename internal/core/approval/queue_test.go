package approval

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/ledger"
)

const maxAsked, maxHeld = 20, 100

const encoded = "application/x-www-form-urlencoded"

func newQueue(t *testing.T, expiry time.Duration, approve Approver) (queue *Queue, state string) {
	state = t.TempDir()
	book, err := ledger.Open(state)
	if err != nil {
		t.Fatal(err)
	}
	return NewQueue(Config{Approve: approve, Expiry: expiry, Limits: Limits{1, maxAsked, maxHeld}, Sign: book.Append,
		Kind: "form"}), state
}

func post(address, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, address, strings.NewReader(body))
	r.Header.Set("Content-Type", encoded)
	return r
}

func passes(q *Queue, r *http.Request) bool { return OnlyReads(r) || q.Hold(r, "") == nil }

func yes(_ context.Context, r Request) Approval { return r.Approval() }

func TestApprovalIsBoundToOneRequestAndGoodOnce(t *testing.T) {
	var first Request
	var answer func(Request) Approval
	d, _ := newQueue(t, 0, func(_ context.Context, r Request) Approval { return answer(r) })
	answer = func(r Request) Approval { first = r; return r.Approval() }
	sent := post("https://shop.test/pay", "sum=5")
	if !passes(d, sent) {
		t.Fatal("an approved request was refused")
	}
	if body, _ := io.ReadAll(sent.Body); string(body) != "sum=5" {
		t.Errorf("%q would be sent", body)
	}

	answer = func(Request) Approval { return first.Approval() }
	if passes(d, post("https://shop.test/pay", "sum=5")) {
		t.Error("an approval was good twice")
	}
	answer = func(r Request) Approval { return Approval{r.ID, first.Digest} }
	method, header := post("https://shop.test/pay", "sum=5"), post("https://shop.test/pay", "sum=5")
	method.Method = http.MethodPut
	header.Header.Set("Cookie", "user=other")
	for name, changed := range map[string]*http.Request{
		"field": post("https://shop.test/pay", "sum=6"), "path": post("https://shop.test/pay2", "sum=5"),
		"query": post("https://shop.test/pay?to=x", "sum=5"),
		"host":  post("https://other.test/pay", "sum=5"), "port": post("https://shop.test:80/pay", "sum=5"),
		"scheme": post("http://shop.test/pay", "sum=5"),
		"method": method, "header": header,
	} {
		if passes(d, changed) {
			t.Errorf("an approval covered another %s", name)
		}
	}
	if !passes(d, post("https://shop.test/pay", "sum=5")) {
		t.Error("the same request has another digest")
	}
}

func TestAnUploadIsApprovedByItsDigest(t *testing.T) {
	var inbox Inbox
	listed := make(chan struct{})
	q, _ := newQueue(t, 0, func(ctx context.Context, r Request) Approval {
		return inbox.Ask(ctx, r, func() { listed <- struct{}{} })
	})
	var last Request
	for _, end := range []string{"1", "2"} {
		body, sent := strings.Repeat("x", maxBody)+end, make(chan error)
		go func() {
			whole := io.NewSectionReader(strings.NewReader(body), 0, int64(len(body)))
			sent <- q.HoldUpload(post("https://shop.test/", body), "an upload", whole)
		}()
		<-listed
		waits := inbox.Pending()[0]
		if waits.Digest == last.Digest || waits.Upload != maxBody+1 ||
			inbox.Answer(Approval{waits.ID, last.Digest}, true) {
			t.Errorf("%+v came after %+v", waits, last)
		}
		if !inbox.Answer(waits.Approval(), end == "1") || inbox.Answer(waits.Approval(), true) {
			t.Error("it could not be answered exactly once")
		}
		if err := <-sent; (err == nil) != (end == "1") {
			t.Errorf("upload %s: %v", end, err)
		}
		last = waits
	}
}

func TestApprovalExpires(t *testing.T) {
	d, _ := newQueue(t, time.Millisecond, func(ctx context.Context, r Request) Approval {
		<-ctx.Done()
		return r.Approval()
	})
	if passes(d, post("https://shop.test/", "a=1")) || d.Decisions()[0].Decision != Expired {
		t.Errorf("%+v", d.Decisions())
	}
}

func TestClosingWithdrawsTheQuestion(t *testing.T) {
	asked, sent := make(chan struct{}), make(chan bool)
	d, _ := newQueue(t, 0, func(ctx context.Context, r Request) Approval {
		close(asked)
		<-ctx.Done()
		return r.Approval()
	})
	go func() { sent <- passes(d, post("https://shop.test/", "a=1")) }()
	<-asked
	if d.Close(); len(d.Decisions()) != 1 || <-sent || passes(d, post("https://shop.test/", "a=2")) {
		t.Errorf("%+v", d.Decisions())
	}
}

func TestNothingIsSentWithoutItsReceipt(t *testing.T) {
	d, state := newQueue(t, 0, yes)
	if err := os.RemoveAll(state); err != nil || os.WriteFile(state, nil, 0o600) != nil {
		t.Fatal(err)
	}
	if passes(d, post("https://shop.test/", "a=1")) {
		t.Error("it was sent")
	}
}

func TestAPageCannotAskWithoutEnd(t *testing.T) {
	d, _ := newQueue(t, 0, yes)
	if passes(d, post("https://shop.test/", strings.Repeat("x", maxBody+1))) {
		t.Error("a body was sent that could not be shown whole")
	}
	sent := 0
	for range maxHeld + 4 {
		if passes(d, post("https://shop.test/", "a=1")) {
			sent++
		}
	}
	if sent != maxAsked || len(d.Decisions()) != maxHeld || d.Unrecorded() != 5 {
		t.Errorf("%d were sent, %d recorded and %d counted", sent, len(d.Decisions()), d.Unrecorded())
	}
}

func TestOnlyPlainReadsPassUnasked(t *testing.T) {
	d, _ := newQueue(t, 0, nil)
	for line, want := range map[string]bool{
		"GET /?q=_method": true, "HEAD /": true, "OPTIONS /": true, "GET / body": false, "get /": false,
		"PURGE /": false, "TRACE /": false,
		"GET /?a=1;_METHOD=put": false, "GET /  X_HTTP_Method_Override": false,
	} {
		parts := append(strings.Split(line, " "), "", "")
		r := httptest.NewRequest(parts[0], "https://shop.test"+parts[1], strings.NewReader(parts[2]))
		if parts[3] != "" {
			r.Header.Set(parts[3], "DELETE")
		}
		if passes(d, r) != want {
			t.Errorf("%q: passing is not %t", line, want)
		}
	}
}

func TestAPersonIsShownEveryByte(t *testing.T) {
	const parts = "multipart/form-data; boundary=b"
	const part = "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n"
	const file = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"x.txt\"\r\nContent-Type: text/plain\r\n\r\nhi\r\n"
	for _, c := range []struct {
		kind, body string
		fields     []Field // nil if the body must be shown
	}{
		{encoded, "b=2&a=x+y&b=%ff", []Field{{"b", "2", ""}, {"a", "x y", ""}, {"b", `\xff`, ""}}},
		{encoded, "a=1;admin=1", nil},
		{encoded, "a=%zz", nil},
		{encoded + "; charset=utf-16", "a=1", nil},
		{"application/json", `{"a":1}`, nil},
		{parts, part + file + "--b--\r\n", []Field{{"a", "1", ""}, {"f", "hi", "x.txt"}}},
		{parts, "hidden\r\n" + part + "--b--\r\n", nil},
		{parts, part + "--b--\r\n" + part, nil},
		{parts, strings.Replace(file, "x.txt", "../x.txt", 1) + "--b--\r\n", nil},
		{parts, strings.Replace(part, "\r\n\r\n", "\r\nX-Hidden: 1\r\n\r\n", 1) + "--b--\r\n", nil},
	} {
		r := post("https://shop.test/", c.body)
		r.Header.Set("Content-Type", c.kind)
		r.Header.Set("X-Amount", "9")
		shown := describe(r, []byte(c.body))
		if !slices.Equal(shown.Fields, c.fields) || (c.fields == nil) != (shown.Body == c.body) ||
			!slices.Contains(shown.Headers, Field{Name: "X-Amount", Value: "9"}) {
			t.Errorf("%q is shown as %+v", c.body, shown)
		}
	}
}

func FuzzFields(f *testing.F) {
	f.Add("a=1&b=%20&a=2")
	f.Add("--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n--b--\r\n")
	f.Fuzz(func(t *testing.T, body string) {
		if fields, plain := multipartFields([]byte(body), "b"); plain && strings.Count(body, "--b") < len(fields)+1 {
			t.Errorf("%q has the fields %q", body, fields)
		}
		fields, plain := encodedFields(body)
		if !plain || len(fields) > 1000 {
			return
		}
		mine := url.Values{}
		for _, field := range fields {
			mine.Add(field.Name, field.Value)
		}
		if theirs, err := url.ParseQuery(body); err != nil || theirs.Encode() != mine.Encode() {
			t.Errorf("a server reads %q as %v (%v), and a person is shown %q", body, theirs, err, fields)
		}
	})
}
