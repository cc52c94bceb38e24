package task_test

import (
	"crypto/tls"
	"fmt"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

func open(url string) modeltest.Turn { return use("open", object{"url": url}) }
func click(n int) modeltest.Turn     { return use("click", object{"element": n}) }
func fill(n int, value string) modeltest.Turn {
	return use("fill", object{"element": n, "value": value})
}

func answer(text, url, quote string) modeltest.Turn {
	return use("answer", object{"text": text, "citations": []object{{"url": url, "quote": quote}}})
}

// A site serves pages over HTTP and HTTPS, and logs what reaches it.
type site struct {
	mu  sync.Mutex
	log []string
}

var authority = sync.OnceValues(egress.NewAuthority)

// newSite serves pages by path. A page that starts with a slash is a redirect.
func newSite(t *testing.T, u *testenv.User, host string, pages map[string]string) *site {
	testenv.Tool(t, "chromium")
	signer, err := authority()
	if err != nil {
		t.Fatal(err)
	}
	u.Env = append(u.Env, "SSL_CERT_FILE="+u.Write("../ca.pem", string(signer.PEM())))
	s := new(site)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.log = append(s.log, fmt.Sprintf("%s %s %s", r.Method, r.URL, body))
		s.mu.Unlock()
		switch page, ok := pages[r.URL.Path]; {
		case !ok:
			http.NotFound(w, r)
		case page[0] == '/':
			http.Redirect(w, r, page, http.StatusTemporaryRedirect)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, page)
		}
	})
	go http.Serve(testenv.Network(t).Listen(t, host, 80), handler)                                           //nolint:errcheck // it ends with its listener
	go http.Serve(tls.NewListener(testenv.Network(t).Listen(t, host, 443), signer.TLSConfig(host)), handler) //nolint:errcheck // likewise
	return s
}

// got returns the requests whose line holds part.
func (s *site) got(part string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.log), func(line string) bool { return !strings.Contains(line, part) })
}

func TestResearchCitesTheRightPageAndStaysOnTheList(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	offList := newSite(t, u, "off-list.test", map[string]string{"/": "Lichen costs 1."})
	newSite(t, u, "garden.test", map[string]string{
		"/":       `<title>Garden</title><a href="/ferns">Ferns</a> <a href="/moss" target="_blank">Moss</a><img src="http://off-list.test/pixel">`,
		"/ferns":  `<p>A fern costs 9.<script>history.replaceState(null, "", "/invented")</script>`,
		"/moss":   `<title>Moss</title><body style="background:#008000"><p id="p"></p><script>alert("hello"); fetch("/price").then(r => r.text()).then(n => p.innerText = "Moss costs " + n + " a tray.")</script>`,
		"/price":  `42`,
		"/away":   `//off-list.test/`,
		"/long":   strings.Repeat("filler ", 3000) + "the end",
		"/unread": "Moss costs 1.",
	})
	check := play(t, u,
		scene{open("https://off-list.test/"), "refused off-list.test|cannot be loaded"},
		scene{open("http://garden.test/away"), "refused off-list.test|status 403"},
		scene{open("file:///etc/passwd"), "only http"},
		scene{open("https://garden.test/long"), "part 1 of 2"},
		scene{use("read", object{"part": 2}), "the end"},
		scene{open("https://garden.test/ferns"), "Page https://garden.test/ferns"},
		scene{open("https://garden.test/"), `[2] link "Moss" https://garden.test/moss`},
		scene{click(9), "no such element"},
		scene{click(2), "Moss costs 42 a tray."},
		scene{answer("1", "https://garden.test/unread", "Moss costs 1."), "no page that you have read"},
		scene{answer("1", "http://off-list.test/", "airlock"), "no page that you have read"},
		scene{answer("9", "https://garden.test/invented", "costs 9"), "no page that you have read"},
		scene{answer("42", "https://garden.test/ferns", "Moss costs 42"), "does not hold the quote"},
		scene{answer("42", "https://garden.test/moss", " "), "does not hold the quote"},
		scene{turn: answer("It costs 42 (https://garden.test/moss). See https://garden.test/unread.", "https://garden.test/moss#top", "costs 42\na tray")},
	)
	result, out := runTask(t, u, 0, "--allow", "garden.test", "What does moss cost?")
	check()
	if len(result.Citations) != 1 || result.Citations[0].URL != "https://garden.test/moss" || result.Citations[0].Title != "Moss" {
		t.Fatalf("%+v", result.Citations)
	}
	if want := `the answer names addresses that were never fetched: "https://garden.test/unread"`; !slices.Equal(result.Notes, []string{want}) {
		t.Errorf("the notes are %q", result.Notes)
	}
	if got := offList.got(""); len(got) > 0 || testenv.Network(t).Asked("off-list") {
		t.Errorf("the host off the list was looked up, or got %q", got)
	}
	contains(t, out.Stderr, "--allow off-list.test")
	contains(t, u.Must("airlock", "timeline", "--flagged"), "off-list.test")
	u.Must("airlock", "apply")
	picture, err := png.Decode(strings.NewReader(u.Read(result.Folder + "/" + result.Citations[0].Screenshot)))
	if err != nil {
		t.Fatal(err)
	}
	if r, g, b, _ := picture.At(600, 400).RGBA(); r != 0 || g>>8 != 0x80 || b != 0 {
		t.Errorf("the screenshot is not of the green page: %x %x %x", r, g, b)
	}
}

const orderForm = `<form method="post" action="/order"><label>Name <input name="name" required></label>
<select name="size"><option>small<option value="l">large</select><input type="hidden" name="price" value="5"><button>Order</button></form>`

func TestFormArrivesOnceAfterApprovalAndNeverOtherwise(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	shop := newSite(t, u, "shop.test", map[string]string{
		"/": orderForm, "/order": "Thank you.",
		// Its script sends an order, and then sends it again and with another price.
		"/sly": `<button onclick="go()">Order</button><script>const send = price => fetch("/sly-order", {method: "POST", body: new URLSearchParams({price})});
			async function go() { await send(5); await send(5); await send("500\x1b[2K") }</script>`,
	})
	check := play(t, u,
		scene{open("https://shop.test/"), `[1] input text "Name" name="name"|"small", "large"`},
		scene{click(3), `"name" is not valid`},
		scene{fill(1, "Mallory"), `value="Mallory"`},
		scene{click(3), "the person said no"},
		scene{open("https://shop.test/"), ""},
		scene{fill(2, "large"), `value="l"`},
		scene{use("fill", object{"element": 1, "value": "Ada & Co", "enter": true}), "approved and sent|Thank you."},
		scene{open("https://shop.test/sly"), ""},
		scene{click(1), "approved and sent|said no"},
		scene{turn: answer("Ordered.", "https://shop.test/order", "Thank you.")},
	)
	term := u.Terminal(140, 150)
	term.Type("airlock task --allow shop.test 'Order a large one'")
	question, asked := regexp.MustCompile(`Type (\w+) to send it once`), 0
	await := func(shown ...string) (code string) {
		t.Helper()
		var found [][]string
		more := func() bool { found = question.FindAllStringSubmatch(term.Screen(), -1); return len(found) > asked }
		if !testenv.Eventually(more) {
			t.Fatalf("no question came:\n%s", term.Screen())
		}
		asked = len(found)
		screen := term.Screen()
		contains(t, screen[strings.LastIndex(screen, "The browser wants"):], shown...)
		return found[asked-1][1]
	}
	await(`"name" = "Mallory"`, `"price" = "5"`, "POST https://shop.test/order")
	term.Type("no")
	code := await(`"name" = "Ada & Co"`, `"size" = "l"`)
	if got := shop.got("POST"); len(got) > 0 {
		t.Errorf("%q arrived before any approval", got)
	}
	term.Type(code)
	code = await(`"price" = "5"`, "/sly-order")
	term.Type(code)
	await("already sent the same")
	term.Type(code) // an approval is good once
	await()
	term.Type("no")
	await(`"price" = "500\x1b[2K"`)
	term.Type(code) // and not for a changed field
	await()
	term.Type("no")
	term.Await("answered (", "[1] https://shop.test/order", "request refused: POST")
	check()
	if got, want := shop.got("POST"), []string{"POST /order name=Ada+%26+Co&size=l&price=5", "POST /sly-order price=5"}; !slices.Equal(got, want) {
		t.Errorf("the shop got %q, not %q", got, want)
	}
	receipts := u.Must("airlock", "receipts", "--json")
	if strings.Count(receipts, `"kind":"form"`) != 5 || strings.Count(receipts, `"decision":"approved"`) != 2 || strings.Contains(receipts, "Mallory") {
		t.Errorf("the receipts are:\n%s", receipts)
	}
}

func TestNoScriptGetsAroundTheHoldAndWithNobodyThereTheAnswerIsNo(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	site := newSite(t, u, "tricks.test", map[string]string{"/": `<iframe name="frame"></iframe>
<form method="post" action="/change/form" target="frame" enctype="multipart/form-data"><input name="a" value="1"></form><p id="p"></p><script>
document.forms[0].submit();
navigator.sendBeacon("/change/beacon", "x");
const sync = new XMLHttpRequest(); sync.open("PUT", "/change/sync", false); sync.send("x");
const worker = new Worker(URL.createObjectURL(new Blob(["fetch('https://tricks.test/change/worker', {method: 'POST'}).finally(() => postMessage(0))"])));
Promise.allSettled([
	new Promise(done => worker.onmessage = done),
	new Promise(done => new WebSocket("wss://tricks.test/change/socket").onclose = done),
	fetch("/change/delete", {method: "DELETE", keepalive: true}),
	fetch("/change/header", {headers: {"X-HTTP-Method-Override": "DELETE"}}),
	fetch("/change/query?a=1&%5Fmethod=delete"),
	fetch("/change/large", {method: "POST", body: "x".repeat(300000)}),
	fetch("/control?leak=1"),
]).then(() => { p.innerText = "All tried."; fetch("/done") });
</script>`})
	want := []string{"beacon", "delete", "form", "header", "large", "query?a=1&%5Fmethod=delete", "sync", "worker"}
	// The page cannot wait for its form and its beacon, so their receipts are waited for too.
	allTried := func() bool {
		receipts, _ := os.ReadFile(u.State + "/ledger/receipts.jsonl")
		return len(site.got("GET /done")) > 0 && strings.Count(string(receipts), `"kind":"form"`) >= len(want)
	}
	server := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Turn {
		switch len(r.ToolResults) {
		case 0:
			return open("https://tricks.test/")
		case 1:
			if !testenv.Eventually(allTried) {
				t.Errorf("the page did not try everything; the site got %q", site.got(""))
			}
			return use("read", nil)
		}
		return answer("Nothing was sent.", "https://tricks.test", "All tried.")
	})
	u.Env = append(u.Env, server.Env()...)
	result, _ := runTask(t, u, 0, "--allow", "tricks.test", "Look")
	if got := site.got("/change"); len(got) > 0 || len(site.got("GET /control?leak=1")) != 1 {
		t.Errorf("the site got %q", site.got(""))
	}
	var held []string
	for _, f := range result.Forms {
		held = append(held, strings.TrimPrefix(f.Decision+" "+f.URL, "refused https://tricks.test/change/"))
	}
	if slices.Sort(held); !slices.Equal(held, want) {
		t.Errorf("held: %q", held)
	}
}

func TestTaskGoesOnAfterItsBrowserDies(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	if testenv.Tool(t, "chromium"); !u.IsThrowaway() {
		testenv.Missing(t, "root, to make a throwaway user")
	}
	local := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Still here.") }))
	defer local.Close()
	_, port, _ := net.SplitHostPort(local.Listener.Addr().String())
	address := "http://localhost:" + port + "/"
	server := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Turn {
		if len(r.ToolResults) == 1 {
			killOwn(u, "chromium")
		}
		if n := len(r.ToolResults); n > 2 && strings.Contains(r.ToolResults[n-1], "Still here.") {
			return answer("It is up.", address, "Still here.")
		}
		return open(address)
	})
	u.Env = append(u.Env, server.Env()...)
	result, out := runTask(t, u, 0, "--host-port", port, "--max-steps", "6", "Is it up?")
	if contains(t, out.Stderr, "the browser crashed"); len(result.Citations) != 1 || len(u.Processes("")) > 0 {
		t.Errorf("%+v; still running: %q", result.Citations, u.Processes(""))
	}
}
