package witness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/core/ledger"
)

// A refusal is a witness's considered no, which asking again will not change.
type refusal string

func (r refusal) Error() string { return "it refuses: " + string(r) }

const (
	refusedHistory refusal = "the ledger does not extend the history that it has cosigned, so receipts were rewritten"
	refusedKey     refusal = "it does not know this ledger's key; give its operator the last key of: airlock key"
)

// submit asks m to cosign c, and returns its signature lines. seen is a guess at
// the size that m last cosigned; if it is wrong, m says so.
func (m member) submit(ctx context.Context, l *ledger.Ledger, c ledger.Checkpoint, seen int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for range maxExchanges {
		request, err := addCheckpointBody(l, seen, c)
		if err != nil {
			return nil, err
		}
		status, answer, err := m.post(ctx, request)
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(string(answer))
		switch size, sizeErr := strconv.ParseUint(text, 10, 63); {
		case status == http.StatusOK:
			return answer, nil
		case status == http.StatusForbidden:
			return nil, refusedKey
		case status == http.StatusNotFound:
			return nil, refusedKey + " (or its url is wrong)"
		case status == http.StatusUnprocessableEntity:
			return nil, refusedHistory
		case status != http.StatusConflict:
			return nil, fmt.Errorf("it answered %d %.80q", status, text)
		case sizeErr != nil || int64(size) == seen: // the size was right, so the root was not
			return nil, refusedHistory
		case int64(size) > c.Size:
			return nil, refusal(fmt.Sprintf("it has cosigned %d receipts and the ledger has only %d, so "+
				"receipts were removed", size, c.Size))
		default:
			seen = int64(size)
		}
	}
	return nil, errors.New("the size that it has cosigned keeps changing; another copy of this ledger may be " +
		"writing to it")
}

func addCheckpointBody(l *ledger.Ledger, oldSize int64, c ledger.Checkpoint) ([]byte, error) {
	proof, err := l.Consistency(oldSize, c)
	if err != nil {
		return nil, err
	}
	body := fmt.Appendf(nil, "old %d\n", oldSize)
	for _, hash := range proof {
		body = fmt.Appendf(body, "%s\n", hash)
	}
	return fmt.Appendf(body, "\n%s", c.Note), nil
}

func (m member) post(ctx context.Context, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url.JoinPath("add-checkpoint").String(),
		bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	// A witness does not get to choose where this machine sends requests.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if wrapper, ok := errors.AsType[*url.Error](err); ok && wrapper.Timeout() {
		return 0, nil, fmt.Errorf("it did not answer within %v", patience)
	} else if ok {
		return 0, nil, fmt.Errorf("it cannot be reached: %w", wrapper.Err)
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response.StatusCode, answer, err
}
