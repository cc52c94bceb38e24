package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/broker"
)

// Headers of a send.
const (
	keyHeader    = "Idempotency-Key"
	traceHeader  = "Traceparent"
	labelsHeader = "Airlock-Labels"
)

type service struct {
	*broker.Broker
	log *slog.Logger
}

// A route answers a request, or returns the error to answer with.
type route func(w http.ResponseWriter, r *http.Request, who broker.Credentials) error

// Handler returns the broker's routes.
func Handler(b *broker.Broker, log *slog.Logger) http.Handler {
	s := &service{b, log}
	tools := newTools(s)
	mux := http.NewServeMux()
	for pattern, serve := range map[string]route{
		"POST /v1/channels/{name}/messages":             s.send,
		"POST /v1/channels/{name}/batch":                s.sendBatch,
		"GET /v1/channels/{name}/messages":              s.receive(false),
		"GET /v1/channels/{name}/dead":                  s.receive(true),
		"POST /v1/channels/{name}/messages/{id}/ack":    s.ack,
		"POST /v1/channels/{name}/dead/{id}/ack":        s.ack,
		"POST /v1/channels/{name}/messages/{id}/nack":   s.lease("delay", s.Nack),
		"POST /v1/channels/{name}/messages/{id}/extend": s.lease("by", s.Extend),
		"POST /v1/channels/{name}/messages/{id}/reply":  s.answer,
		"POST /v1/channels/{name}/requests":             s.request,
		"GET /v1/channels/{name}/requests/{id}":         s.awaitReply,
		"POST /v1/channels/{name}/acks":                 s.ackBatch,
		"POST /v1/channels/{name}/dead/{id}/retry":      s.retry,
		"GET /v1/channels":                              s.access,
		"POST /v1/reload":                               s.reload,
		"DELETE /v1/agents/{name}/labels":               s.clearLabels,
		"DELETE /v1/servers/{name}/labels":              s.clearServerLabels,
		"GET /v1/approvals":                             s.approvals,
		"POST /v1/approvals/{id}/allow":                 s.approve(true),
		"POST /v1/approvals/{id}/refuse":                s.approve(false),
		"GET /metrics":                                  s.metrics,
		"GET /healthz":                                  s.health,
		"/mcp":                                          tools.serve,
		"/mcp/{server}":                                 tools.proxy,
		"/":                                             s.unknown,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Body != http.NoBody {
				// A server-wide limit would also cut off those who wait for a message.
				_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // every real connection has deadlines
			}
			if err := serve(w, r, credentials(r)); err != nil {
				refusal := s.refusalFor(err)
				if refusal.Status == http.StatusRequestEntityTooLarge {
					_, _ = io.CopyN(io.Discard, r.Body, maxDiscardBytes) // at worst the client sees a reset
				}
				reply(w, refusal.Status, refusal)
			}
		})
	}
	return mux
}

func credentials(r *http.Request) broker.Credentials {
	var who broker.Credentials
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		who.Token = strings.TrimSpace(token)
	}
	if r.TLS != nil {
		who.Certificates = r.TLS.PeerCertificates
	}
	return who
}

func sending(r *http.Request) broker.SendRequest {
	labels := strings.FieldsFunc(strings.Join(r.Header.Values(labelsHeader), ","), func(c rune) bool {
		return c == ',' || c == ' '
	})
	return broker.SendRequest{
		Channel: r.PathValue("name"), Body: r.Body, Key: r.Header.Get(keyHeader), Labels: labels,
		Trace: r.Header.Get(traceHeader),
	}
}

func (s *service) send(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	accepted, err := s.Send(r.Context(), who, sending(r))
	return replyUnless(err, w, http.StatusAccepted, accepted)
}

// A Result is what became of one message of a batch.
type Result struct {
	Status  int             `json:"status"`
	ID      string          `json:"id,omitempty"`
	Rule    string          `json:"rule,omitempty"`
	Field   string          `json:"field,omitempty"`
	Message string          `json:"message,omitempty"`
	Receipt json.RawMessage `json:"receipt"`
}

type results struct {
	Results []Result `json:"results"`
}

func (s *service) sendBatch(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	outcomes, err := s.SendBatch(r.Context(), who, sending(r))
	if err != nil {
		return err
	}
	answer := results{make([]Result, len(outcomes))}
	for i, outcome := range outcomes {
		answer.Results[i] = Result{Status: http.StatusAccepted, ID: outcome.ID, Receipt: outcome.Receipt}
		if outcome.Err != nil {
			no := s.refusalFor(outcome.Err)
			answer.Results[i] = Result{no.Status, "", no.Rule, no.Field, no.Message, no.Receipt}
		}
	}
	reply(w, http.StatusOK, answer)
	return nil
}

type deliveries struct {
	Messages []broker.Delivery `json:"messages"`
}

func (s *service) receive(dead bool) route {
	return func(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
		if r.Method == http.MethodHead { // which GET matches, and which would take messages unseen
			return s.unknown(w, r, who)
		}
		query := r.URL.Query()
		wait, badWait := time.ParseDuration(cmp.Or(query.Get("wait"), "0s"))
		count, badCount := strconv.Atoi(cmp.Or(query.Get("max"), strconv.Itoa(defaultReceive)))
		if badWait != nil || badCount != nil || wait < 0 || count < 1 {
			return s.Refuse(who, http.StatusBadRequest, "request",
				"wait must be a time such as 5s, and max a number from 1 up")
		}
		receiving := broker.ReceiveRequest{Channel: r.PathValue("name"), Max: count, Wait: wait, Dead: dead}
		return s.Receive(r.Context(), who, receiving, func(messages []broker.Delivery) {
			reply(w, http.StatusOK, deliveries{messages})
		})
	}
}

func (s *service) ack(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	return noContent(w, s.Ack(who, r.PathValue("name"), r.PathValue("id")))
}

type acks struct {
	IDs []string `json:"ids"`
}

func (s *service) ackBatch(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	var request acks
	text, err := io.ReadAll(io.LimitReader(r.Body, maxAckBytes))
	if err != nil || decodeStrictly(text, &request) != nil || len(request.IDs) == 0 {
		return s.Refuse(who, http.StatusBadRequest, "request", `the body must be {"ids": ["…"]}, with 1 to 1000 ids`)
	}
	return noContent(w, s.Ack(who, r.PathValue("name"), request.IDs...))
}

func decodeStrictly(text []byte, into any) error {
	if !json.Valid(text) {
		return errors.New("it is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (s *service) retry(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	return noContent(w, s.Retry(r.Context(), who, r.PathValue("name"), r.PathValue("id")))
}

func (s *service) access(w http.ResponseWriter, _ *http.Request, who broker.Credentials) error {
	access, err := s.Access(who)
	return replyUnless(err, w, http.StatusOK, access)
}

func (s *service) reload(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	return noContent(w, s.ReloadAs(r.Context(), who))
}

func (s *service) clearLabels(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	return noContent(w, s.ClearLabels(who, r.PathValue("name")))
}

func (s *service) metrics(w http.ResponseWriter, _ *http.Request, who broker.Credentials) error {
	text, err := s.Metrics(who)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(text) // nobody is left to tell of a failure
	return nil
}

func (s *service) health(w http.ResponseWriter, _ *http.Request, _ broker.Credentials) error {
	if s.Healthy() {
		reply(w, http.StatusOK, map[string]string{"status": "ok"})
	} else {
		reply(w, http.StatusServiceUnavailable, map[string]string{"status": "unavailable"})
	}
	return nil
}

func (s *service) unknown(_ http.ResponseWriter, _ *http.Request, who broker.Credentials) error {
	return s.Refuse(who, http.StatusNotFound, "route",
		"there is no such route: POST or GET /v1/channels/{name}/messages")
}
