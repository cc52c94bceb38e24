package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/plainjson"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// formatVersion is that of jobs, results and outputs.
const formatVersion = 1

// A job asks for exactly one of exec, audit and judge. Whoever may write to NATS can make
// one, so to a worker it is hostile.
type job struct {
	Version int          `json:"version"`
	ID      string       `json:"id"` // random, so that no result fits two jobs
	Sandbox tiers.Choice `json:"sandbox"`
	Payload blob         `json:"parcel"`

	Exec  *execJob  `json:"exec,omitempty"`
	Audit *auditJob `json:"audit,omitempty"`
	Judge *judgeJob `json:"judge,omitempty"`
}

func (j job) kind() string {
	switch {
	case j.Exec != nil && j.Audit == nil && j.Judge == nil:
		return "exec"
	case j.Exec == nil && j.Audit != nil && j.Judge == nil:
		return "audit"
	case j.Exec == nil && j.Audit == nil && j.Judge != nil:
		return "judge"
	}
	return ""
}

// parseJob refuses a field that it does not know, which may ask for a wall.
func parseJob(text []byte) (j job, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&j); err == nil && (j.Version != formatVersion || j.kind() == "") {
		err = fmt.Errorf("it is not one job of version %d", formatVersion)
	}
	if err != nil {
		return job{}, hint.Wrap(fmt.Errorf("cannot read the job: %w", err),
			"upgrade the workers before the submitters")
	}
	return j, nil
}

// A result fills a job's slot. One with no receipt says that the job was withdrawn.
type result struct {
	Version int `json:"version"`
	// Attempt is a token that tells its writer whether this result is its own.
	Attempt string          `json:"attempt"`
	Output  blob            `json:"output,omitzero"`
	Receipt json.RawMessage `json:"receipt,omitempty"`
}

// An output is what a job returned, or why it returned nothing.
type output[T any] struct {
	Answer T      `json:"answer,omitzero"`
	Error  string `json:"error,omitempty"`
}

// getResult returns what is in a job's result slot, or nil. The stream's leader answers.
func (c *Cluster) getResult(ctx context.Context, id string) (text []byte, err error) {
	err = retry(ctx, 0, func(ctx context.Context) error {
		message, err := c.results.GetLastMsgForSubject(ctx, resultSubject+id)
		if err == nil {
			text = append([]byte{}, message.Data...)
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
		return nil
	})
	return text, err
}

// putResult tries to fill a job's result slot, and reports whether r is what it now holds.
func (c *Cluster) putResult(ctx context.Context, id string, r result) (counts bool, err error) {
	text, err := marshal(r)
	if err != nil {
		return false, err
	}
	err = retry(ctx, 0, func(ctx context.Context) error {
		_, err := c.jetstream.Publish(ctx, resultSubject+id, text, jetstream.WithExpectLastSequencePerSubject(0))
		if counts = err == nil; counts {
			return nil
		}
		// It is full, or the answer to a write that took place was lost.
		if held, _ := c.getResult(ctx, id); held != nil {
			counts = bytes.Equal(held, text)
			return nil
		}
		return err
	})
	return counts, err
}

// marshal leaves the receipts in a value as they were signed.
func marshal(value any) ([]byte, error) {
	line, err := plainjson.AppendLine(nil, value)
	return bytes.TrimSuffix(line, []byte("\n")), err
}
