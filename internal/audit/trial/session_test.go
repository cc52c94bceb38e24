package trial

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/internal/core/mcp"
)

// slowServer begins by asking the client something. It refuses every call
// before that of its last tool, and never answers for the tool "mute".
func slowServer(conn io.ReadWriter, question string) {
	ready := false
	for requests := json.NewDecoder(conn); ; {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		switch err := requests.Decode(&request); {
		case err != nil:
			return
		case request.Method == "notifications/initialized":
			fmt.Fprintf(conn, `{"jsonrpc": "2.0", "id": "a", "method": %q}`+"\n", question)
		case request.Method != "" && request.ID != nil && request.Params.Name != "mute":
			ready = ready || request.Params.Name == "last"
			const tools = `[{"name": "first"}, {"name": "mute"}, {"name": "last"}]`
			fmt.Fprintf(conn, `{"jsonrpc": "2.0", "id": %s, "result": {"tools": %s, "isError": %t}}`+"\n", request.ID, tools, !ready)
		}
	}
}

func TestAServerThatIsSlowToUseItsRootsIsCalledAgain(t *testing.T) {
	for question, want := range map[string]string{"roots/list": "ok no-answer ok", "ping": "error no-answer ok"} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			defer near.Close()
			go slowServer(far, question)
			s := newClient(time.Minute, func() {})
			s.client = mcp.NewClient(near, near, s.answer)
			began := time.Now()
			err := s.talk(t.Context())
			var calls []string
			for _, tool := range s.order {
				calls = append(calls, tool.call)
			}
			if got := strings.Join(calls, " "); got != want || !strings.Contains(fmt.Sprint(err), `"mute"`) || time.Since(began) > time.Minute+discoverTime {
				t.Errorf("after %s: %s in %s, and %v", question, got, time.Since(began), err)
			}
		})
	}
}
