package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/airlock/airlock/internal/broker"
)

// duration reads a time from the query.
func (s *service) duration(r *http.Request, who broker.Credentials, name, otherwise string) (time.Duration, error) {
	d, err := time.ParseDuration(cmp.Or(r.URL.Query().Get(name), otherwise))
	if err != nil || d < 0 {
		return 0, s.Refuse(who, http.StatusBadRequest, "request", name+" must be a time such as 5s")
	}
	return d, nil
}

func (s *service) request(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	wait, err := s.duration(r, who, "wait", defaultReplyWait.String())
	if err != nil {
		return err
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout + broker.MaxWait))
	answer, err := s.Request(r.Context(), who, sending(r), wait)
	return replyUnless(err, w, http.StatusOK, answer)
}

func (s *service) awaitReply(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	wait, err := s.duration(r, who, "wait", "0s")
	if err != nil {
		return err
	}
	answer, err := s.AwaitReply(r.Context(), who, r.PathValue("name"), r.PathValue("id"), wait)
	return replyUnless(err, w, http.StatusOK, answer)
}

func (s *service) answer(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	accepted, err := s.Reply(r.Context(), who, r.PathValue("id"), sending(r))
	return replyUnless(err, w, http.StatusAccepted, accepted)
}

// A leaseChange is [broker.Broker.Nack] or [broker.Broker.Extend].
type leaseChange func(who broker.Credentials, channel, id string, d time.Duration) error

func (s *service) lease(parameter string, change leaseChange) route {
	return func(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
		d, err := s.duration(r, who, parameter, "0s")
		if err != nil {
			return err
		}
		return noContent(w, change(who, r.PathValue("name"), r.PathValue("id"), d))
	}
}
