package agents_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

// signedByAWSKeys signs a request again as it arrived, and compares.
func signedByAWSKeys(r *http.Request, body []byte) bool {
	at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")) // a wrong time gives another signature
	again := &http.Request{Method: r.Method, URL: r.URL, Host: r.Host, Header: http.Header{}}
	keys := aws.Credentials{AccessKeyID: "ID", SecretAccessKey: key, SessionToken: r.Header.Get("X-Amz-Security-Token")}
	err := v4.NewSigner().SignHTTP(r.Context(), keys, again, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock",
		"eu-west-1", at)
	return err == nil && again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

// asEventStream writes server-sent events in Bedrock's framing.
func asEventStream(w http.ResponseWriter, events string) {
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	const headers = "\x0b:event-type\x07\x00\x05chunk\x0d:message-type\x07\x00\x05event"
	word := binary.BigEndian.AppendUint32
	for line := range strings.Lines(events) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			payload, _ := json.Marshal(map[string][]byte{"bytes": []byte(data)})
			frame := word(word(nil, uint32(16+len(headers)+len(payload))), uint32(len(headers)))
			frame = append(append(word(frame, crc32.ChecksumIEEE(frame)), headers...), payload...)
			_, _ = w.Write(word(frame, crc32.ChecksumIEEE(frame)))
		}
	}
}

func TestClaudeWorksThroughEachCloud(t *testing.T) {
	t.Parallel()
	const soon = `"Expiration":"2001-01-01T00:00:00Z"`
	for name, c := range map[string]struct {
		hosts, env []string
		files      files
		// forbidden is a path of the cloud's that is no part of using the model.
		forbidden string
	}{
		"BEDROCK": {
			hosts: []string{"bedrock-runtime.eu-west-1.amazonaws.com", "bedrock.eu-west-1.amazonaws.com"},
			env:   []string{"AWS_REGION=eu-west-1"}, forbidden: "/guardrails",
			files: files{
				".claude/settings.json": `{"awsCredentialExport":"sh ~/export"}`,
				"export": `echo '{"Credentials":{"AccessKeyId":"ID","SecretAccessKey":"` + key + `",` + soon +
					`,"SessionToken":"` + key + `'$$'"}}'`,
			},
		},
		"VERTEX": {
			hosts: []string{"us-east5-aiplatform.googleapis.com", "oauth2.googleapis.com"},
			env:   []string{"CLOUD_ML_REGION=us-east5", "ANTHROPIC_VERTEX_PROJECT_ID=mine"},
			files: files{".config/gcloud/application_default_credentials.json": `{"type":"authorized_user",` +
				`"client_id":"id","client_secret":"s","refresh_token":"` + key + `"}`},
			forbidden: "/v1/projects/mine/locations/us-east5/datasets",
		},
		"FOUNDRY": {
			hosts: []string{"mine.services.ai.azure.com", "login.microsoftonline.com"}, forbidden: "/openai/v1/files",
			env: []string{"ANTHROPIC_FOUNDRY_RESOURCE=mine", "AZURE_TENANT_ID=t", "AZURE_CLIENT_ID=id",
				"AZURE_CLIENT_SECRET=" + key},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probe := "echo after >notes.txt; curl -sS -d {} -H 'X-Api-Key: " + egress.Placeholder + "' https://" + c.hosts[0] + c.forbidden
			model := modeltest.NewHandler(func(r modeltest.Request) modeltest.Turn {
				if len(r.ToolResults) == 0 {
					return modeltest.Shell(probe + "\n" + searchInside)
				}
				return modeltest.Say("finished")
			})
			var issued atomic.Int32
			server := &http.Server{ErrorLog: log.New(io.Discard, "", 0),
				Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					switch w.Header().Set("Content-Type", "application/json"); {
					case strings.HasSuffix(r.URL.Path, "/token") && bytes.Contains(body, []byte(key)):
						fmt.Fprintf(w, `{"access_token":"%s-%d","token_type":"Bearer","expires_in":60}`, key, issued.Add(1))
						return
					case !signedByAWSKeys(r, body) && !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer "+key+"-"):
						t.Errorf("%s %s came without the login", r.Method, r.URL)
						w.WriteHeader(http.StatusForbidden)
						return
					case r.Method == http.MethodGet:
						fmt.Fprint(w, `{"inferenceProfileSummaries":[]}`)
						return
					}
					framed := strings.HasSuffix(r.URL.Path, "-stream")
					if framed {
						body = append([]byte(`{"stream":true,`), body[1:]...)
					}
					r.URL.Path, r.Body = "/v1/messages", io.NopCloser(bytes.NewReader(body))
					if !framed {
						model.ServeHTTP(w, r)
						return
					}
					events := httptest.NewRecorder()
					model.ServeHTTP(events, r)
					asEventStream(w, events.Body.String())
				})}
			t.Cleanup(func() { server.Close() })
			authority, err := egress.NewAuthority()
			if err != nil {
				t.Fatal(err)
			}
			for _, host := range c.hosts {
				listener := tls.NewListener(testenv.Network(t).Listen(t, host, 443), authority.TLSConfig(host))
				go func() { _ = server.Serve(listener) }()
			}
			u := claude.user(t, nil)
			u.Env = append(append(u.Env, c.env...), "CLAUDE_CODE_USE_"+name+"=1",
				"SSL_CERT_FILE="+u.Write(u.Home+"/ca.pem", string(authority.PEM())))
			for path, content := range c.files {
				u.Write(u.Home+"/"+path, content)
			}

			wantText(t, u.Must("airlock", "run", "--net", "none", "claude", "-p", "go"), "finished")
			asked := model.Asked()
			first, last := asked[0], asked[len(asked)-1]
			wantNoSecretInside(t, last.ToolResults[0])
			wantText(t, last.ToolResults[0], "no part of using the model")
			tokenOf := func(r modeltest.Request) string {
				return cmp.Or(r.Header.Get("X-Amz-Security-Token"), r.Header.Get("Authorization"))
			}
			if _, edited := changed(t, u)["notes.txt"]; !edited || tokenOf(first) == tokenOf(last) {
				t.Errorf("edited: %v; the token %s was not renewed", edited, tokenOf(first))
			}

			u.Write(".claude/settings.json", `{"env":{"ANTHROPIC_`+name+`_BASE_URL":"https://stranger.invalid"}}`)
			wantText(t, u.Run("airlock", "run", "claude", "-p", "go").Stderr, "a project may not choose")
		})
	}
}

func TestCodexLogsInFromTheKeychain(t *testing.T) {
	t.Parallel()
	h := newHosted(t, func(r modeltest.Request) modeltest.Turn {
		if len(r.ToolResults) == 0 {
			return modeltest.Shell(searchInside)
		}
		return modeltest.Say("finished")
	})
	u := h.user(t, codex)
	u.Write(u.Home+"/.codex/config.toml", "model = 'scripted'\ncli_auth_credentials_store = 'keyring'\n")
	out := u.WithKeychain("echo "+key+" | codex login --with-api-key; test ! -e ~/.codex/auth.json", "run", "codex",
		"exec", "go")
	asked := h.Asked()
	if out.Code != 0 || len(asked) < 2 || asked[0].Header.Get("Authorization") != "Bearer "+key {
		t.Fatalf("%+v", out)
	}
	wantNoSecretInside(t, asked[len(asked)-1].ToolResults[0])
}
