package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/rules/secrets"
	"github.com/airlock/airlock/internal/run/control"
)

// carryOut takes a planned session to its end. fill completes the copy, while
// the walls go up. The Outcome is nil if the command never started.
func (s *session) carryOut(ctx context.Context, fill func(context.Context) error) (_ *Outcome, err error) {
	if s.events, err = timeline.Append(s.run.TimelinePath()); err != nil {
		return nil, err
	}
	defer s.events.Close() // for the early returns; finish looks at the error

	// Clients wait in the socket's queue until the command starts.
	listener, err := control.Listen(s.run.folder)
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot make the run's socket: %w", err),
			"set AIRLOCK_HOME to a folder on a local disk")
	}
	defer listener.Close() // for the early returns

	var opening *ledger.Receipt
	jobs, jobCtx := errgroup.WithContext(ctx)
	start := func() (err error) {
		s.sandbox, err = s.startSandbox(ctx, jobCtx)
		return err
	}
	if !s.copy.Shared() {
		jobs.Go(start)
	}
	jobs.Go(func() (err error) {
		if err = fill(jobCtx); err != nil {
			return err
		}
		if s.copy.Shared() { // an overlay's layers must be whole before it is mounted
			jobs.Go(start)
		}
		opening, err = s.signStart()
		return err
	})
	jobs.Go(func() error {
		s.warnOfSecrets(jobCtx)
		return nil
	})
	err = jobs.Wait()
	if s.sandbox != nil {
		defer func() { _ = s.sandbox.Close() }() // for the early returns; finish looks at the error
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil && s.resumed {
		err = s.run.save()
	}
	if err != nil {
		if opening != nil {
			err = errors.Join(err, s.signAbandoned(*opening))
		}
		return nil, err
	}

	s.begin()
	result, err := s.runCommand(ctx, listener)
	s.approvals.Close()
	s.suggestGrants(result.ExitCode != 0)
	err = errors.Join(err, s.sandbox.Close())
	s.closeServers()
	if err == nil && result.Survivors == 0 {
		s.keepDownloads()
	}
	// An agent exits well whatever failed under it.
	if err == nil && result.Hit == "" && (result.ExitCode != 0 || s.agentName != "") {
		s.outcome.Unshown = s.unshown(s.sandbox.Walls())
	}
	return s.finish(context.WithoutCancel(ctx), *opening, result, err)
}

// warnOfSecrets names what an open network could carry off.
func (s *session) warnOfSecrets(ctx context.Context) {
	if s.secrets != secretsWarn || s.network() != netPublic {
		return
	}
	if last := len(s.run.Sessions) - 2; last >= 0 && s.run.Sessions[last].Network == netPublic {
		return // it was said then
	}
	found := slices.DeleteFunc(secrets.Files(ctx, s.Root, []string{s.state}), func(file string) bool {
		return s.exclude.covers(file)
	})
	if len(found) == 0 || ctx.Err() != nil {
		return
	}
	for i, name := range found {
		found[i] = visible.Line(name)
	}
	s.note("the network is open, and these files in the copy look like secrets: %s\n"+
		"hint: --secrets exclude leaves them out, as does secrets = \"exclude\" under [run] in the settings",
		joinSome(found, maxNamed))
}

func (s *session) begin() {
	if masked := s.copy.Masked(); len(masked) > 0 && !s.resumed {
		s.note("secrets are placeholders inside (--secrets keep gives the real ones): %s",
			visible.Line(joinSome(masked, maxNamed)))
	}
	for _, skip := range s.copy.Skipped[:min(len(s.copy.Skipped), maxNamed)] {
		s.note("%q is not in the copy: %s", skip.Path, skip.Reason)
	}
	if more := len(s.copy.Skipped) - maxNamed; more > 0 {
		s.note("%d more files are not in the copy", more)
	}
	if s.resumed {
		s.events.Add(timeline.Event{Kind: timeline.Step, Reason: "resumed"})
	}
	if started := s.request.Observer.Started; started != nil {
		s.tell(func() { started(s.run) })
	}
}

// recorder returns what stores an event, without the secrets that were passed in.
func (s *session) recorder() func(timeline.Event) {
	redactor := s.redactor()
	return func(e timeline.Event) { s.record(redactor.Event(e)) }
}

// record stores an event, and keeps the hosts that the summary names.
func (s *session) record(e timeline.Event) {
	e, keep := s.tries.judge(e, s.run.SecretsPlace(), s.reads)
	if !keep {
		return
	}
	s.events.Add(e)
	s.suggester.Observe(e)
	if e.Host == "" || e.Kind == timeline.Request || !e.Flagged && !e.Refused {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	hosts := &s.outcome.Flagged
	if e.Refused {
		hosts = &s.outcome.Refused
	}
	if len(*hosts) < maxHosts && !slices.Contains(*hosts, e.Host) {
		*hosts = append(*hosts, e.Host)
	}
}

// finish sums up a session whose sandbox is gone. It takes every step, whichever
// of them fail.
func (s *session) finish(
	ctx context.Context, opening ledger.Receipt, result sandbox.Result, failure error,
) (*Outcome, error) {
	entry := &s.run.Sessions[len(s.run.Sessions)-1]
	entry.Result, entry.Receipts = &result, []int64{opening.Index}
	if failure != nil {
		entry.Error = s.redactor().String(failure.Error())
	}
	timelineErr := s.events.Close()
	entry.Totals = s.events.Totals()

	var changed string
	diff, err := s.copy.Diff(ctx)
	if err != nil {
		s.note("%v", fmt.Errorf("cannot sum up the changes: %w", err))
	} else {
		entry.Changes, changed = changesOf(diff), diff.Digest()
	}
	closing, signErr := s.signEnd(opening, *entry, changed)
	if signErr == nil {
		entry.Receipts = append(entry.Receipts, closing.Index)
	}
	if diff != nil && result.Survivors == 0 {
		s.run.release(ctx, diff)
	}
	if s.copy.Shared() {
		workspace.SweepBases(filepath.Join(s.state, basesFolder), cacheLife)
	}
	entry.Ended = time.Now().UTC()
	s.outcome.Run, s.outcome.Result, s.outcome.Masked = s.run, result, s.copy.Masked()
	return &s.outcome, errors.Join(failure, timelineErr, signErr, s.keepEnding(), s.run.save())
}
