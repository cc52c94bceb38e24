package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/broker"
)

// maxAnswerBytes is several times the largest answer that a broker gives.
const maxAnswerBytes = 8 * broker.MaxBatchBytes

// A Client calls a broker as one agent. A refusal is a [*broker.Refusal].
type Client struct {
	URL   string
	Token string
	HTTP  *http.Client // nil for the default
}

// Send sends one message. Key and labels may be empty.
func (c *Client) Send(
	ctx context.Context, channel string, body []byte, key string, labels ...string,
) (accepted broker.Accepted, err error) {
	header := http.Header{keyHeader: {key}, labelsHeader: labels}
	err = c.Do(ctx, http.MethodPost, channelPath(channel, "messages"), header, body, &accepted)
	return accepted, err
}

// SendBatch sends one message for each line.
func (c *Client) SendBatch(ctx context.Context, channel string, lines []byte, key string) ([]Result, error) {
	var answer results
	err := c.Do(ctx, http.MethodPost, channelPath(channel, "batch"), http.Header{keyHeader: {key}}, lines, &answer)
	return answer.Results, err
}

// Receive takes up to count messages.
func (c *Client) Receive(
	ctx context.Context, channel string, count int, wait time.Duration,
) ([]broker.Delivery, error) {
	var answer deliveries
	query := url.Values{"max": {fmt.Sprint(count)}, "wait": {wait.String()}}
	err := c.Do(ctx, http.MethodGet, channelPath(channel, "messages?"+query.Encode()), nil, nil, &answer)
	return answer.Messages, err
}

// Ack removes messages for good.
func (c *Client) Ack(ctx context.Context, channel string, ids ...string) error {
	return c.Do(ctx, http.MethodPost, channelPath(channel, "acks"), nil, encode(acks{ids}), nil)
}

// Access asks what the agent may do.
func (c *Client) Access(ctx context.Context) (access broker.Access, err error) {
	err = c.Do(ctx, http.MethodGet, "/v1/channels", nil, nil, &access)
	return access, err
}

func channelPath(channel, rest string) string {
	return "/v1/channels/" + url.PathEscape(channel) + "/" + rest
}

// Do calls any route, and decodes the answer into answer unless that is nil.
func (c *Client) Do(ctx context.Context, method, path string, header http.Header, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if header != nil {
		request.Header = header
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		refusal := &broker.Refusal{Status: response.StatusCode}
		if json.Unmarshal(text, refusal) != nil || refusal.Rule == "" {
			return fmt.Errorf("%s answered %q, and not as a broker does", c.URL, response.Status)
		}
		return refusal
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(text, answer)
}
