package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

const seeDescription = "/openapi.yaml describes each route"

// readBody returns a request's JSON, which is nil if it has no body.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	// Only the body gets a deadline: one that stayed would cancel a long request.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTime)) // it fails only on a closed connection
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, hint.Wrap(refuse(http.StatusRequestEntityTooLarge, "the body is longer than %d MiB", maxBody>>20),
			"the airlock command takes larger files")
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "cannot read the body: %w", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	if len(body) == 0 {
		return nil, nil
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, hint.Wrap(refuse(http.StatusUnsupportedMediaType, "the body is not declared as JSON"),
			"send Content-Type: application/json")
	}
	return textfile.Decode(body), nil
}

// decode reads one object strictly, since a misspelt member of an apply would
// otherwise mean every file. No body stands for an empty object.
func decode(body []byte, into any) error {
	if body == nil {
		return nil
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return hint.Wrap(refuse(http.StatusBadRequest, "the body is not a JSON object"), seeDescription)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return hint.Wrap(refuse(http.StatusBadRequest, "the member %.80q cannot be a JSON %s", wrong.Field,
			wrong.Value), seeDescription)
	}
	if err != nil {
		return hint.Wrap(refuse(http.StatusBadRequest, "cannot read the body: %.200s",
			strings.TrimPrefix(err.Error(), "json: ")), seeDescription)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return hint.Wrap(refuse(http.StatusBadRequest, "more follows the body's object"), seeDescription)
	}
	return nil
}

// checkQuery refuses parameters that a route does not take, and numbers that are not.
func checkQuery(query string, texts, numbers []string) error {
	values, err := url.ParseQuery(query)
	if err != nil {
		return refuse(http.StatusBadRequest, "cannot read the query: %w", err)
	}
	for name, given := range values {
		switch _, err := strconv.ParseUint(given[0], 10, 53); {
		case len(given) > 1:
			return hint.Wrap(refuse(http.StatusBadRequest, "the parameter %.80q is given twice", name), seeDescription)
		case slices.Contains(texts, name):
		case !slices.Contains(numbers, name):
			return hint.Wrap(refuse(http.StatusBadRequest, "this route takes no parameter %.80q", name), seeDescription)
		case err != nil:
			return refuse(http.StatusBadRequest, "the parameter %s is %.80q, and must be a whole number from 0 up",
				name, given[0])
		}
	}
	return nil
}

// number returns a parameter that [checkQuery] has passed, or 0 if it is absent.
func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}
