package e2b_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestEachSecretOpensOnlyItsOwn(t *testing.T) {
	t.Parallel()
	s := serve(t, newUser(t, ""))
	mine, other := s.create(t, "{}"), s.create(t, `{"network": {"allowPublicTraffic": false}}`)
	contains(t, mine.call("POST /files?path=note", "private", "Content-Type", "application/octet-stream"), "200 ")
	page := "8000-" + mine.ID + "." + mine.Domain
	for what, c := range map[string]struct{ got, want string }{
		"the console, with its token": {s.send(s.URL, "GET /v1/status", "", "Authorization", "Bearer "+s.Token),
			"200 "},
		"the console, with the key": {s.send(s.URL, "GET /v1/status", "", "Authorization", "Bearer "+s.E2B.Key),
			"401 "},
		"the API, without a key":    {s.send(s.E2B.API, "GET /v2/sandboxes", ""), "401 "},
		"the API, with a token":     {s.api("GET /v2/sandboxes", "", "X-API-Key", mine.Access), "401 "},
		"the API, from a page":      {s.api("GET /v2/sandboxes", "", "Origin", "http://"+page), "403 "},
		"the API, at a preview":     {s.api("GET /v2/sandboxes", "", "Host", page), "502 "},
		"a file, with its token":    {mine.call("GET /files?path=note", ""), "200 private"},
		"a file, with another's":    {mine.call("GET /files?path=note", "", "X-Access-Token", other.Access), "401 "},
		"a file, at a preview":      {mine.call("GET /files?path=note", "", "Host", page), "502 "},
		"a file, by a forged link":  {s.send(s.E2B.Sandbox, "GET /files?path=note&signature=", ""), "401 "},
		"code, without a token":     {mine.call("POST /execute", `{"code": "1"}`, "X-Access-Token", ""), "401 "},
		"contexts, from a page":     {mine.call("POST /contexts", "{}", "Sec-Fetch-Site", "same-site"), "403 "},
		"contexts, by the run's id": {mine.call("POST /contexts", "{}", "E2b-Sandbox-Id", mine.run()), "502 "},
		"a private preview": {s.send(s.E2B.API, "GET /", "", "Host", "80-"+other.ID+"."+other.Domain),
			"403 "},
	} {
		if !strings.HasPrefix(c.got, c.want) {
			t.Errorf("%s: got %s, want %s", what, c.got, c.want)
		}
	}
	other.sh(`python3 -m http.server 8000 >/dev/null 2>&1 &`)
	if !testenv.Eventually(func() bool {
		host := "8000-" + other.ID + "." + other.Domain
		return strings.HasPrefix(s.send(s.E2B.API, "GET /", "", "Host", host, "E2b-Traffic-Access-Token",
			other.Traffic), "200 ")
	}) {
		t.Error("a private preview stays closed to its token")
	}
}

func TestBadRequestsAreRefusedClearly(t *testing.T) {
	t.Parallel()
	s := serve(t, newUser(t, "[sandbox]\nmemory = '1G'\n"), "--sandboxes", "2")
	for options, want := range map[string]string{
		`{"templateID": "ghost"}`:                       "404 |add [template.",
		`{"memoryMB": 2048}`:                            "400 |more than sandbox.memory allows",
		`{"memoryMB": 1}`:                               "400 |too small",
		`{"timeout": 90000}`:                            "400 |not between 0 and 24h",
		`{"timeout": "soon"}`:                           "400 |cannot read the request",
		`{"envVars": {"A=B": "c"}}`:                     "400 |cannot have the variable",
		`{"autoPause": true}`:                           "400 |autoPause",
		`{"autoResume": {"enabled": true}}`:             "400 |autoResume",
		`{"network": {"egressProxy": {"address": ""}}}`: "400 |egressProxy",
		`{"network": {"denyOut": ["192.0.2.1"]}}`:       "400 |cannot deny single addresses",
		`{"network": {"allowOut": ["a.example"]}}`:      "400 |restricts nothing",
	} {
		contains(t, s.api("POST /sandboxes", options), strings.Split(want, "|")...)
	}
	b := s.create(t, `{"autoPause": false, "autoResume": {"enabled": false}, "mcp": null}`, "Idempotency-Key", "one")
	if again := s.create(t, "{}", "Idempotency-Key", "one"); again.ID != b.ID {
		t.Error("one key made two sandboxes")
	}
	last := s.create(t, "{}")
	contains(t, s.api("POST /sandboxes", "{}"), "429 ", "--sandboxes")
	check(t, last.kill())
	s.create(t, "{}")

	const start = "POST /process.Process/Start"
	contains(t, b.call(start, envelope(`{"process": {"cmd": "ghost"}}`)), "invalid_argument", "cannot run")
	contains(t, b.call(start, "\x00\xff\xff\xff\xff"), "larger than 16M")
	contains(t, b.call(start, envelope("{}")[:6]), "middle of a message")
	contains(t, b.call(start, "", "Content-Type", "application/connect+proto"), "501 ", "JSON")
	contains(t, b.sh("a\x00b"), "NUL")
	contains(t, b.call("GET /files?path=/tmp", ""), "400 ", "is a directory")
	contains(t, b.call("GET /files?path=/proc/1/environ", ""), "403 ")
	contains(t, b.sh("echo still here"), "still here")
}
