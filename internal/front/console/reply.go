package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/run"
)

// A refusal is an error that names its own status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

// invalid marks an error, if there is one, as the caller's mistake.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return refusal{err, http.StatusBadRequest}
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	for _, row := range []struct {
		cause  error
		status int
	}{
		{run.ErrNotFound, http.StatusNotFound},
		{audit.ErrNoReport, http.StatusNotFound},
		{ledger.ErrNoReceipt, http.StatusNotFound},
		{timeline.ErrNoBranch, http.StatusNotFound},
		{workspace.ErrNotChanged, http.StatusBadRequest},
		{workspace.ErrNotApplied, http.StatusBadRequest},
		{workspace.ErrIncomplete, http.StatusConflict},
		{run.ErrBusy, http.StatusConflict},
		{model.ErrNotConfigured, http.StatusConflict},
		{context.Canceled, http.StatusServiceUnavailable},
	} {
		if errors.Is(err, row.cause) {
			return row.status
		}
	}
	return http.StatusInternalServerError
}

// A problem is an error as the API tells it.
type problem struct {
	Error string `json:"error"`
	Hint  string `json:"hint,omitempty"`
}

func problemOf(err error) *problem {
	if err == nil {
		return nil
	}
	cause, cure := hint.Split(err)
	return &problem{cause, cure}
}

func writeError(w http.ResponseWriter, err error) {
	status := statusOf(err)
	switch status {
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, status, problemOf(err))
}

// writeJSON answers with one line that is safe on a terminal too.
func writeJSON(w http.ResponseWriter, status int, v any) {
	doc, err := json.Marshal(v)
	if err != nil {
		writeError(w, err)
		return
	}
	doc = append(visible.JSON(doc), '\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(doc)))
	w.WriteHeader(status)
	_, _ = w.Write(doc) // the client may have gone
}

// A download is an answer that is a file. Its content is exact, and may be hostile.
type download struct {
	name  string
	write func(io.Writer) error
}

func downloadOf(name string, data []byte) download {
	return download{name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

func (d download) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.name}))
	if d.write(w) != nil {
		panic(http.ErrAbortHandler) // so that a part is never taken for the whole
	}
}
