package diode

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/broker/api"
)

// forward sends stored messages on to a broker until ctx ends. It works from
// the file, so a slow or absent broker loses nothing.
func forward(ctx context.Context, in *inbox, to *api.Client, log *slog.Logger) error {
	path, done := filepath.Join(in.dir, forwardedFile), forwarded{Version: stateVersion}
	if _, err := loadState(path, &done); err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(in.dir, messagesFile))
	if err != nil {
		return err
	}
	defer file.Close()

	for ; ctx.Err() == nil; pause(ctx, retryPause) {
		start := done.Bytes
		lines := bufio.NewReader(io.NewSectionReader(file, start, max(in.stored.Load()-start, 0)))
		for range forwardBatch {
			line, err := lines.ReadBytes('\n')
			if errors.Is(err, io.EOF) {
				break
			}
			var m Message
			if err := errors.Join(err, json.Unmarshal(line, &m)); err != nil {
				return fmt.Errorf("cannot read %s at byte %d: %w", file.Name(), done.Bytes, err)
			}
			if !forwardOne(ctx, to, m, log) {
				break
			}
			done.Bytes += int64(len(line))
		}
		if done.Bytes > start {
			if err := saveState(path, done); err != nil {
				return err
			}
		}
	}
	return nil
}

// forwardOne tries until the broker has decided on the message itself, or ctx
// ends. A wrong token or a missing channel holds everything up until it is put right.
func forwardOne(ctx context.Context, to *api.Client, m Message, log *slog.Logger) (decided bool) {
	for tries := 0; ctx.Err() == nil; tries++ {
		_, err := to.Send(ctx, m.Channel, m.Body, "diode:"+m.ID, m.Labels...)
		if err == nil {
			return true
		}
		wait := retryPause
		if refusal, ok := errors.AsType[*broker.Refusal](err); ok && !mayPass(err) {
			if !slices.Contains([]string{"identity", "channel", "sender", "relay", "route"}, refusal.Rule) {
				log.Warn("the broker refused a message, which stays in "+messagesFile, "channel", m.Channel, "id",
					m.ID, "rule", refusal.Rule)
				return true
			}
			wait = setupPause
		}
		if tries == 0 && ctx.Err() == nil {
			log.Warn("waiting for the broker", "channel", m.Channel, "cause", err)
		}
		pause(ctx, wait)
	}
	return false
}
