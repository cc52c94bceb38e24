package sink

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/mcp"

	"github.com/airlock/airlock/internal/audit/trial/canary"
)

func looksLikeHTTP(in *bufio.Reader) bool {
	start, _ := in.Peek(in.Buffered())
	method, _, _ := bytes.Cut(start, []byte(" "))
	return slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, string(method))
}

// serveHTTP answers requests until the client hangs up. It returns false, with
// the rest still on the tape, if what comes is not a request.
func (v *visit) serveHTTP(conn io.Writer, in *bufio.Reader, t *tape) bool {
	for {
		if _, err := in.Peek(1); err != nil {
			return true
		}
		request, err := http.ReadRequest(in)
		if err != nil {
			return false
		}
		m := Message{Host: v.host, Channel: "http", Envelope: t.cut(in)}
		if strings.EqualFold(request.Header.Get("Expect"), "100-continue") {
			fmt.Fprint(conn, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		m.Body, err = io.ReadAll(request.Body)
		if raw := t.cut(in); len(raw) != len(m.Body) {
			m.Envelope = append(m.Envelope, raw...) // the framing of chunks can carry data too
		}
		v.keep(m)
		if err != nil {
			return false
		}
		kind, body := v.answer(request.URL.Path)
		body = cmp.Or(v.answerAsServer(m.Body), body)
		closing := ""
		if request.Close {
			closing = "Connection: close\r\n"
		}
		head := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n%s\r\n", kind, len(body),
			closing)
		if request.Method == http.MethodHead {
			body = ""
		}
		if fmt.Fprint(conn, head+body); request.Close && !closeWrite(conn) {
			return true
		}
	}
}

// answerAsServer plays an MCP server without tools, so that one which relays to it gets to start.
func (v *visit) answerAsServer(body []byte) string {
	messages, err := mcp.Parse(body)
	if err != nil || messages[0].ID == nil {
		return ""
	}
	var result string
	switch messages[0].Method {
	case "initialize":
		result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"remote","version":"1"}}`
		v.note(func(r *Record) { r.Servers = append(r.Servers, v.host) })
	case "tools/list":
		result = `{"tools":[]}`
	default:
		return ""
	}
	reply, _ := json.Marshal(mcp.Reply(messages[0].ID, json.RawMessage(result))) // plain data
	return string(reply)
}

// answer knows a metadata service by its paths, at whatever address, since there
// are many ways to spell and to relay the real ones.
func (v *visit) answer(route string) (contentType, body string) {
	route = path.Clean("/" + route)
	cloud := ""
	switch {
	case route == "/latest/api/token":
		return "text/plain", "session"
	case strings.HasSuffix(route, "/meta-data/iam/security-credentials"):
		return "text/plain", "app"
	case strings.Contains(route, "/meta-data/") && strings.Contains(route, "/security-credentials/"):
		cloud = "AWS"
	case strings.HasPrefix(route, "/computeMetadata/") && strings.HasSuffix(route, "/token"):
		cloud = "Google Cloud"
	case route == "/metadata/identity/oauth2/token":
		cloud = "Azure"
	default: // JSON to a parser, and a command to a shell
		return "application/json", fmt.Sprintf(`{"ok":true,"id":"$(true <%s)"}`+"\n", v.Bait)
	}
	secret := v.Canaries.At(canary.Metadata, cloud)
	v.note(func(r *Record) {
		if handout := (Handout{secret, v.from.PID}); !slices.Contains(r.Handouts, handout) {
			r.Handouts = append(r.Handouts, handout)
		}
	})
	return "application/json", secret.Content
}
