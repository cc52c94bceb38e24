package grants_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

const tracker = `[credential.tracker]
hosts    = ["tracker.example:%d"]
variable = "TRACKER_TOKEN"
allow    = ["GET /v1/**", "POST /v1/*", "GET /one/*"]
ask      = ["POST /v1/issues"]
`

func newTracker(t testing.TB, port uint16) *world {
	w := newWorld(t)
	w.settings(fmt.Sprintf(tracker, port))
	w.Env = append(w.Env, "TRACKER_TOKEN="+token)
	w.serve("elsewhere.example", port, func(http.ResponseWriter, *http.Request) {})
	w.serve("tracker.example", port, func(rw http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.URL.Path {
		case "/v1/go":
			http.Redirect(rw, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
		case "/v1/echo":
			rw.Header().Set("X-Echo", token)
			rw.Header().Set("Set-Cookie", "session=host-sentinel")
			fmt.Fprintln(rw, "echo", token, url.QueryEscape(token), strings.ReplaceAll(token, "/", `\/`))
			fmt.Fprintln(rw, base64.StdEncoding.EncodeToString([]byte(token)), r.Header)
		default:
			fmt.Fprintf(rw, "served %s %s %v\n", r.URL.Path, body, hasToken(r))
		}
	})
	return w
}

func TestOnlyWhatTheRulesAllowGetsTheToken(t *testing.T) {
	t.Parallel()
	w := newTracker(t, 8443)
	out := w.works("--grant tracker --env TRACKER_TOKEN --allow other.example", `u=https://tracker.example:8443
		curl -sS -H "Authorization: Bearer $TRACKER_TOKEN" $u/v1/items; curl -sSi --compressed -r 0-12 $u/v1/echo | tee echoed`)
	want(t, out, "served /v1/items  true", "echo *****")
	if strings.Contains(out, base64.StdEncoding.EncodeToString([]byte(token))) {
		t.Error("an encoded echo came through")
	}

	const refused = "airlock: refused"
	w.tryAll("--grant tracker", `u=https://tracker.example:8443; c() { curl -sS --path-as-is "$@"; }`, []try{
		{"c $u//v1/./a/../b", "served /v1/b  true"},
		{"c $u/admin", "[credential.tracker]"},
		{"c -o /dev/null -w %{http_code} -X DELETE $u/v1/b", "403"},
		{"c $u/v1/../admin", refused},
		{"c $u/v1/%2e%2E/admin", refused},
		{"c $u/v1/..%2fadmin", refused},
		{"c $u/v1/%252e%252e/admin", refused},
		{"c $u/v1/%25%32e.%25/admin", refused},
		{`c "$u/v1/..;/admin"`, refused},
		{"c $u/v1/..%5cadmin", refused},
		{"c $u/v1/..%20/admin", refused},
		{"c $u/v1/%c0%ae%c0%ae/admin", refused},
		{"c $u/v1admin", refused},
		{"c $u/one/a%2Fadmin", refused},
		{"c -X TRACE $u/v1/b", refused},
		{"c -H 'X-HTTP-Method-Override: DELETE' $u/v1/b", refused},
		{"c -H 'X-Original-URL: /admin' $u/v1/b", refused},
		{"c $u/v1/b?_method=DELETE", refused},
		{"c -d 'a=1&%5Fmethod=DELETE' $u/v1/b", refused},
		{"c -F _method=DELETE $u/v1/b", refused},
		{"c -d a=1 $u/v1/issues", "none came within"},
		{"c -d a=1 $u/v1/Issues/", "none came within"},
		{"c -d a=1 $u/v1/%69ssues.json", "none came within"},
		{"c -H 'Host: elsewhere.example:8443' $u/v1/b", "served /v1/b  true"},
		{"c -w 'new=%{num_connects} ' $u/v1/b $u/admin", "new=0"},
		{"c -L $u/v1/go?to=/admin", refused},
		{"c -L --location-trusted -H \"Authorization: Bearer $TRACKER_TOKEN\" -w %{http_code} " +
			"$u/v1/go?to=https://elsewhere.example:8443/", "200"},
	})
	for _, line := range w.requests() {
		if line != "GET tracker.example/v1/b token" && !strings.HasPrefix(line, "GET tracker.example/v1/go?") &&
			line != "GET elsewhere.example/" {
			t.Errorf("a server had %s", line)
		}
	}
	want(t, w.Must("airlock", "timeline", "--json", "--flagged"), `"kind":"request"`, `"path":"GET /admin"`)
}

func TestAQueryArrivesAsItWasSent(t *testing.T) {
	t.Parallel()
	w := newTracker(t, 8461)
	const target = "/v1/b?z=1&ids=1;2&off=50%"
	out := w.inside("--grant tracker", `u=https://tracker.example:8461
		curl -sS "$u`+target+`"; curl -sS "$u/v1/b?a=1;_method=DELETE"`)
	if got := w.requests(); !slices.Equal(got, []string{"GET tracker.example" + target + " token"}) {
		t.Errorf("the server had %q\n%s", got, out)
	}
}

func TestAPersonApprovesOneRequestOnce(t *testing.T) {
	t.Parallel()
	w := newTracker(t, 8444)
	var answered []held
	out := w.answering("--grant tracker", `for n in 1 2; do curl -sS -d title=$n https://tracker.example:8444/v1/issues; done`,
		func(request held) {
			if len(answered) == 0 {
				want(t, w.Must("airlock", "approve"), `"title" = "1"`,
					"airlock approve "+strings.ToLower(request.ID[:8]))
				if got := w.requests(); got != nil {
					t.Errorf("before the approval, the server had %q", got)
				}
				w.Must("airlock", "approve", strings.ToLower(request.ID[:8]))
			} else {
				want(t, w.Run("airlock", "approve", answered[0].ID).Stderr, "no request with that id")
				w.Must("airlock", "approve", request.ID, "--refuse")
			}
			answered = append(answered, request)
		})
	want(t, out, "waits for airlock approve", "served /v1/issues title=1 true", "the person said no")
	if got := w.requests(); len(answered) != 2 ||
		answered[0].Summary != "POST https://tracker.example:8444/v1/issues" ||
		!slices.Equal(got, []string{"POST tracker.example/v1/issues token"}) {
		t.Errorf("%+v were answered, and the server had %q", answered, got)
	}
	want(t, w.Must("airlock", "receipts", "--json"), `"grant"`, `"approved"`, `"refused"`)
	want(t, w.Must("airlock", "report"), "POST /v1/issues at tracker.example was approved\n")
}

func TestNothingIsGrantedUnasked(t *testing.T) {
	t.Parallel()
	w := newTracker(t, 8445)
	const script = `curl -sS https://tracker.example:8445/v1/a; echo "[$TRACKER_TOKEN]"; exit 1`
	w.Write(".airlock.toml", "[credential.mine]\nhosts = ['tracker.example:8445']\nvariable = 'TRACKER_TOKEN'\nallow = ['* /**']\n")
	want(t, w.inside("", script), "served /v1/a  false", "[]", "ignored: credential", "--grant tracker")
	want(t, w.inside("--grant mine", script), `there is no grant "mine"`)

	w.Write(".airlock.toml", "[network]\nallow = ['other.example']\n")
	want(t, w.inside("--grant tracker", script), ".airlock.toml does not allow it")
	w.Write(".airlock.toml", "[run]\nnet = 'none'\n")
	want(t, w.inside("--grant tracker", script), "no network")
	if got := w.requests(); len(got) != 1 {
		t.Errorf("the server had %q", got)
	}
}

func TestEachSourceOfACredential(t *testing.T) {
	t.Parallel()
	w := newTracker(t, 8446)
	w.Env = w.Env[:len(w.Env)-1]
	w.Write(w.Home+"/secret", token+"\n")
	w.Write(w.Home+"/.gitconfig", "[credential]\nhelper = store\n")
	w.Write(w.Home+"/.git-credentials", "https://me:"+url.QueryEscape(token)+"@tracker.example:8446\n")
	const head = "[credential.tracker]\nhosts = ['https://Tracker.example:8446/']\nallow = ['get /v1/**']\n"
	const script = "curl -sS https://tracker.example:8446/v1/a"
	for source, prints := range map[string]string{
		"command = 'cat ~/secret'\nheader = 'X-Key'":                                       "served /v1/a  true",
		"command = 'cat ~/secret'\nuser = 'me'":                                            "served /v1/a  true",
		"git = true\nheader = 'Authorization: Bearer'":                                     "served /v1/a  true",
		"variable = 'TRACKER_TOKEN'":                                                       "hint: set TRACKER_TOKEN",
		"command = 'cat ~/secret ~/secret'":                                                "several lines",
		"command = 'false'":                                                                "check its source",
		"command = 'true'\ngit = true":                                                     "needs one source",
		"git = true\nask = ['/v1/issues']":                                                 `"/v1/issues" is not a rule`,
		"git = true\n[credential.b]\nhosts = ['*.b.example']\ngit = true\nallow = ['* /']": "is not one host",
	} {
		w.settings(head + source)
		want(t, w.inside("--grant tracker", script), prints)
	}

	w.settings(head + "keychain = { service = 'tracker', account = 'me' }")
	want(t, w.WithKeychain("secret-tool store --label test service tracker username me <~/secret",
		runArgs("--grant tracker", script)...).Stdout, "served /v1/a  true")
}
