package command

import (
	"context"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/broker/api"
	"github.com/airlock/airlock/internal/core/ledger/witness"
)

func newServe() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the broker",
		Long:    "Run the broker, with its queues and its ledger in $AIRLOCK_HOME. SIGHUP reloads the config.",
		Example: "  airlock-broker serve --config broker.toml",
		Args:    takes(0, 0),
	}
	config := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), *config, newLog(cmd)) }
	return cmd
}

func serve(ctx context.Context, config string, log *slog.Logger) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	dir, err := state.Dir()
	if err != nil {
		return err
	}
	b, err := broker.Open(ctx, config, dir, log)
	if err != nil {
		return err
	}
	defer b.Close()
	listener, err := net.Listen("tcp", b.Config().Listen)
	if err != nil {
		return hint.Wrap(err, "set another listen address in %s", config)
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	helpers.Go(func() { reloadOn(ctx, hangups, b, log) })
	helpers.Go(func() {
		witness.Follow(ctx, b.Ledger(), func(err error) { log.Warn("a witness has not cosigned", "cause", err) })
	})

	log.Info("listening", "address", listener.Addr().String(), "channels", len(b.Config().Channels), "state", dir)
	return api.Serve(ctx, listener, b, log)
}

func reloadOn(ctx context.Context, signals <-chan os.Signal, b *broker.Broker, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if err := b.Reload(ctx); err != nil {
			log.Error("not reloaded, so the old config stays in force", "cause", hint.Text(err))
		} else {
			log.Info("reloaded", "channels", len(b.Config().Channels))
		}
	}
}
