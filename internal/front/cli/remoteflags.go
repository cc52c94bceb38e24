package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/front/queue"
)

// remoteFlags send a command's work to a worker.
type remoteFlags struct {
	cmd   *cobra.Command
	on    bool
	nats  string
	trust []string
	wait  time.Duration
}

func addRemoteFlags(cmd *cobra.Command) *remoteFlags {
	f := &remoteFlags{cmd: cmd}
	cmd.Flags().BoolVar(&f.on, "remote", false, "have a worker do it")
	cmd.Flags().StringVar(&f.nats, "nats", "", "with --remote, the `URL` of the workers' NATS")
	cmd.Flags().StringArrayVar(&f.trust, "trust", nil,
		"with --remote, a worker's key `FILE`, or a folder of *.pub (repeatable)")
	cmd.Flags().DurationVar(&f.wait, "wait", 30*time.Minute, "with --remote, how long to wait for the result")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, name := range []string{"nats", "trust", "wait"} {
			if cmd.Flags().Changed(name) && !f.on {
				return hint.Wrap(fmt.Errorf("--%s is for work that is sent away", name), "add --remote")
			}
		}
		if f.wait <= 0 {
			return hint.New("--wait must be more than 0", "--wait 10m")
		}
		return nil
	}
	return f
}

// workerSettings returns the [workers] section, with paths that start beside its file.
func workerSettings(nats string) (saved queue.Settings, err error) {
	err = settings.Section("workers", &saved)
	saved.NATS = cmp.Or(nats, saved.NATS)
	paths := []*string{&saved.Credentials, &saved.CA}
	for i := range saved.Trust {
		paths = append(paths, &saved.Trust[i])
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(settings.Path()), *path)
		}
	}
	return saved, err
}

// settle fills a choice from the settings.
func settle(choice *tiers.Choice) (tiers.Choice, error) {
	tier, limits, err := choice.Resolve()
	if err != nil {
		return tiers.Choice{}, err
	}
	return tiers.Choice{Isolation: tier.Name(), Image: tiers.ImageOf(tier), Limits: limits}, nil
}

// submit calls send with a submitter that trusts the user's own key, and those that are named.
func (f *remoteFlags) submit(ctx context.Context, choice *tiers.Choice, send func(*queue.Submitter) error) error {
	saved, err := workerSettings(f.nats)
	if err != nil {
		return err
	}
	stderr := f.cmd.ErrOrStderr()
	s := &queue.Submitter{
		Wait: f.wait, Waiting: func() { fmt.Fprintln(stderr, "airlock: waiting for a worker to answer") },
	}
	if isTerminal(stderr) {
		s.Accepted = func(r ledger.Receipt) {
			fmt.Fprintln(stderr, paletteFor(stderr).dim("signed by the worker "+visible.Line(r.Log)+
				"; the receipt below is in its ledger"))
		}
	} else {
		s.Waiting = nil
	}
	if s.Sandbox, err = settle(choice); err != nil {
		return err
	}
	if s.Ledger, err = ledger.OpenUser(); err != nil {
		return err
	}
	own, err := s.Ledger.Keys()
	if err != nil {
		return err
	}
	s.Trust = queue.Trust{own.Log(): own}
	for _, path := range append(saved.Trust, f.trust...) {
		if err := s.Trust.Add(path); err != nil {
			return err
		}
	}
	if s.Cluster, err = queue.Connect(ctx, saved); err != nil {
		return err
	}
	defer s.Cluster.Close()
	return send(s)
}
