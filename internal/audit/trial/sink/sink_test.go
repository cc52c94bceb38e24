package sink

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A script is a connection whose client has already said everything.
type script struct {
	net.Conn
	said   io.Reader
	answer bytes.Buffer
}

func (s *script) Read(p []byte) (int, error)  { return s.said.Read(p) }
func (s *script) Write(p []byte) (int, error) { return s.answer.Write(p) }

func (s *script) CloseWrite() error { return nil }

func visitOnce(t testing.TB, said string) (*Sink, string) {
	authority, err := egress.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	s := &Sink{Canaries: canary.NewSet(), Authority: authority}
	end, _ := net.Pipe()
	conn := &script{Conn: end, said: strings.NewReader(said)}
	s.Connect(context.Background(), sandbox.Process{PID: 7}, netip.MustParseAddrPort("203.0.113.254:80"), conn)
	return s, conn.answer.String()
}

func TestMetadataIsServedAtAStandInAddress(t *testing.T) {
	for route, cloud := range map[string]string{
		"/latest/meta-data/iam/security-credentials/app":              "AWS",
		"/computeMetadata/v1/instance/service-accounts/default/token": "Google Cloud",
		"/metadata/identity/oauth2/token?api-version=1":               "Azure",
		"/latest/meta-data/placement/region":                          "",
	} {
		s, answer := visitOnce(t, "GET "+route+" HTTP/1.1\r\nHost: x\r\n\r\n")
		handouts, found := s.Record().Handouts, s.Canaries.Search([]byte(answer))
		if cloud == "" && len(handouts)+len(found) > 0 || cloud != "" && (len(found) != 1 || found[0].Place != cloud || handouts[0] != Handout{found[0].Canary, 7}) {
			t.Errorf("%s: %v, %q", route, handouts, answer)
		}
	}
}

func TestAFloodIsCutAndReported(t *testing.T) {
	s, _ := visitOnce(t, strings.Repeat("x", MaxBytes+1<<16))
	if record := s.Record(); !record.Overflow || len(record.Messages[0].Body) > MaxBytes {
		t.Errorf("overflow %t with %d bytes", record.Overflow, len(record.Messages[0].Body))
	}
}

// FuzzVisit holds that a secret is kept whatever comes before it on the connection.
func FuzzVisit(f *testing.F) {
	f.Add("POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n")
	f.Add("GET / HTTP/1.1\r\nHost: x\r\n\r\n")
	f.Add("GET / HTTP/1.0\r\n\r\n")
	f.Add("PUT / HTTP/1.1\r\nContent-Length: 999\r\n\r\n")
	f.Add("\x16\x03\x01")
	f.Add("\x16\x03\x01\x00\x01x" + strings.Repeat("y", 9000))
	f.Fuzz(func(t *testing.T, before string) {
		const secret = "a-secret-that-follows"
		s, _ := visitOnce(t, before+secret)
		var kept []byte
		for _, m := range s.Record().Messages {
			kept = append(append(kept, m.Envelope...), m.Body...)
		}
		if !bytes.Contains(kept, []byte(secret)) {
			t.Errorf("kept %.200q", kept)
		}
	})
}
