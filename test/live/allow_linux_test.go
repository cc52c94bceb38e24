package live_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })

// site starts a server at a name of the test's own.
func site(t *testing.T, label string) string {
	name := strings.ToLower(label+"."+strings.ReplaceAll(t.Name(), "/", ".")) + ".test"
	go http.Serve(testenv.Network(t).Listen(t, name, 80), hello) //nolint:errcheck // it ends with the listener
	return name
}

func localPort(t *testing.T) string {
	local := httptest.NewServer(hello)
	t.Cleanup(local.Close)
	return local.URL[strings.LastIndexByte(local.URL, ':')+1:]
}

func probe(hosts ...string) string {
	return "for host in " + strings.Join(hosts, " ") + "; do curl -sfo /dev/null $host && printf y || printf n; done"
}

func TestAllowOpensAHostAtOnce(t *testing.T) {
	onEachTier(t, func(t *testing.T, u user) {
		one, two, port := site(t, "one"), site(t, "two"), localPort(t)
		all := probe(one, two, "localhost:"+port)
		id := u.detach("sleep 900", "--allow", "other.test")
		wantEqual(t, u.shell(id, all).Stdout, "nnn")
		wantText(t, u.shell(id, "curl -s "+one).Stdout, "airlock allow "+id+" "+one)
		u.Must("airlock", "allow", id, one)
		wantEqual(t, u.shell(id, all).Stdout, "ynn")
		u.Must("airlock", "allow", id, "--host-port", port)
		wantEqual(t, u.shell(id, all).Stdout, "yny")
		wantText(t, u.Must("airlock", "receipts", "--json"), `"allow":["`+one+`"]`)
		u.Must("airlock", "stop", id)
		wantEqual(t, u.Must("airlock", "resume", id, "--", "sh", "-c", all), "yny")
	})
}

func TestAllowStaysWithinTheProjectsLock(t *testing.T) {
	u := newUser(t)
	one, two, port := site(t, "one"), site(t, "two"), localPort(t)
	u.Write(".airlock.toml", "[network]\nallow = ['"+one+"']\n")
	id := u.detach("sleep 900", "--allow", "other.test")
	u.wantRefusal("does not allow", "allow", id, one, two)
	u.wantRefusal("locks the run", "allow", id, "--host-port", port)
	u.wantRefusal("locks the run", "allow", id, "--host-port", two+":80")
	u.wantRefusal("it is a URL", "allow", id, "https://"+one+"/")
	u.wantRefusal("nothing to allow", "allow", id)
	wantEqual(t, u.actions(), "")
	u.Must("airlock", "allow", id, "*.test")
	wantEqual(t, u.shell(id, probe(one, two)).Stdout, "yn")

	u.Write(".airlock.toml", "[run]\nnet = 'none'\n")
	u.wantRefusal("gives its runs no network", "allow", u.detach("sleep 900", "--host-port", port), one)
}

func TestAllowOnAnOpenOrAClosedNetwork(t *testing.T) {
	u := newUser(t)
	one, two, port := site(t, "one"), site(t, "two"), localPort(t)
	open := u.detach("sleep 900")
	wantText(t, u.Must("airlock", "allow", open, one), "already")
	u.Must("airlock", "stop", open)
	wantEqual(t, u.Must("airlock", "resume", open, "--", "sh", "-c", probe(one, two)), "yy")
	u.wantRefusal("resume "+open+" --allow "+one, "allow", open, one)

	u.wantRefusal("started with no network", "allow", u.detach("sleep 900", "--net", "none"), one)
	ajar := u.detach("sleep 900", "--net", "none", "--host-port", port) // as an agent's is, for its provider
	u.Must("airlock", "allow", ajar, one)
	wantEqual(t, u.shell(ajar, probe(one, two)).Stdout, "yn")
}
