package e2b_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// echoServer switches protocols, as for a WebSocket, and then sends back a line with the request's Host.
const echoServer = `
import http.server
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        self.wfile.write(self.headers["Host"].encode() + b" " + self.rfile.readline())
http.server.HTTPServer(("127.0.0.1", 3000), Echo).serve_forever()
`

func TestCommandsCellsAndSocketsOnEachTier(t *testing.T) {
	for _, tier := range []string{"native", "gvisor"} {
		t.Run(tier, func(t *testing.T) {
			t.Parallel()
			if tier == "gvisor" {
				testenv.Tool(t, "runsc")
			}
			s := serve(t, newUser(t, ""), "--isolation", tier)
			b := s.create(t, `{"network": {"maskRequestHost": "app:${PORT}"}, "allow_internet_access": false}`)
			contains(t, b.call("POST /files?path=echo.py", echoServer, "Content-Type", "application/octet-stream"), "200 ")
			contains(t, b.sh("python3 echo.py & whoami"), "user\n")
			contains(t, b.call("POST /execute", `{"code": "40 + 2"}`), `"text": "42"`)
			if !testenv.Eventually(func() bool { return b.upgrade(t, 3000, "ping\n") == "app:3000 ping\n" }) {
				t.Error("no answer over an upgraded connection")
			}
			check(t, b.kill())
			contains(t, s.Must("airlock", "ls", "--json"), `"tier":"`+tier, `"finished"`)
		})
	}
}

// upgrade sends a line over a preview that has switched protocols, and returns the next.
func (b *box) upgrade(t *testing.T, port int, line string) string {
	conn, err := net.Dial("tcp", strings.TrimPrefix(b.E2B.Sandbox, "http://"))
	check(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %d-%s.%s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
		port, b.ID, b.Domain)
	answer := bufio.NewReader(conn)
	header, _ := answer.ReadString('\n')
	if !strings.Contains(header, " 101 ") {
		return header
	}
	for len(header) > len("\r\n") {
		header, _ = answer.ReadString('\n')
	}
	fmt.Fprint(conn, line)
	line, _ = answer.ReadString('\n')
	return line
}
