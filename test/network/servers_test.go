package network_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

func TestViteOpensFromOutsideAndReloads(t *testing.T) {
	t.Parallel()
	modules := testenv.Installed(t, "npm/node_modules")
	u := newUser(t)
	u.Write("index.html", `<h1>served by vite</h1><script type="module" src="/main.js"></script>`)
	u.Write("main.js", "import.meta.hot.accept()\n")
	script := `node "$0/vite/bin/vite.js" </dev/null >&2 & while read line; do echo "$line" >> main.js; done`
	server := startServer(t, u, run("--allow npm --mount "+modules, "sh", "-c", script, modules))
	if server.url != "http://127.0.0.1:5173" {
		t.Errorf("the server is at %s", server.url)
	}
	// Vite opens its port once to see that it is free, before it really listens.
	if !testenv.Eventually(func() bool { return strings.Contains(get(t, "http://localhost:5173/"), "served by vite") }) {
		t.Fatal(get(t, server.url))
	}
	contains(t, get(t, server.url+"/main.js"), "createHotContext")

	_, rest, _ := strings.Cut(get(t, server.url+"/@vite/client"), `const wsToken = "`)
	token, _, _ := strings.Cut(rest, `"`)
	socket, err := websocket.Dial("ws://localhost:5173/?token="+token, "vite-hmr", "http://localhost:5173")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	messages := make(chan string, 64)
	go func() {
		defer close(messages)
		for message := ""; websocket.Message.Receive(socket, &message) == nil; {
			messages <- message
		}
	}()
	contains(t, <-messages, `"connected"`)
	for updated := false; !updated; {
		fmt.Fprintln(server.input, "console.log('edited inside')") // again, until Vite's watcher is ready
		select {
		case message, open := <-messages:
			if updated = strings.Contains(message, `"path":"/main.js"`); !open {
				t.Fatal("no update came")
			}
		case <-time.After(time.Second):
		}
	}
	contains(t, get(t, server.url+"/main.js"), "edited inside")
}

func TestServerMovesIfItsPortIsTakenAndLeavesWithIt(t *testing.T) {
	t.Parallel()
	network := testenv.Network(t)
	network.Point("taken.test", "127.0.0.1")
	serve(t, network.Listen(t, "taken.test", 8300), hello)
	u := newUser(t)
	u.Write("page.txt", "from inside")
	server := startServer(t, u, run("", "sh", "-c", "python3 -m http.server 8300 </dev/null & read stop; kill $!; read end"))
	if server.url != "http://127.0.0.1:8301" {
		t.Errorf("the server is at %s", server.url)
	}
	contains(t, get(t, server.url+"/page.txt"), "from inside")
	contains(t, get(t, "http://127.0.0.1:8300/"), "hello")

	fmt.Fprintln(server.input)
	if !testenv.Eventually(func() bool { return strings.Contains(get(t, server.url), "connection refused") }) {
		t.Error("the port stays open after the server has gone")
	}
	events := historyOf(t, u)
	if event := events.first(t, timeline.Listen, ""); event.Port != 8300 || events.program(event.PID) != "python3" {
		t.Errorf("%+v", event)
	}
}
