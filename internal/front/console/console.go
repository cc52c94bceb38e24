// Package console is the web app and the HTTP API of airlock serve. It calls the
// same doors as the commands do, and decides nothing itself.
//
// openapi.yaml describes the API, and web holds the pages. Whoever has the token
// can do whatever the user can do with airlock.
package console

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"sync"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/pool"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/corpus"
)

// Config is what a console works with.
type Config struct {
	// Token must come with every request to the API.
	Token string
	// Dir is where relative paths start, and State is Airlock's state folder.
	Dir, State string
	Ledger     *ledger.Ledger
	Policy     *gate.Policy
	Tier       sandbox.Tier
	// Limits are the user's; each door fills in what they leave open.
	Limits   sandbox.Limits
	Capacity Capacity
	// Model returns the user's model, or why there is none.
	Model func() (*model.Client, error)
	// Auditor returns a new auditor with the chosen stages, which records its work.
	Auditor func(useModel, useSandbox bool) (*audit.Auditor, error)
	// Log receives the HTTP server's own complaints.
	Log *log.Logger
}

type server struct {
	Config
	gate      *gate.Gate
	pool      *pool.Pool
	admission *admission
	jobs      *jobList
	views     viewCache
	figures   func() (corpus.Figures, error)
}

// Serve answers on listener until ctx ends. It then stops all work, and returns
// once every sandbox is gone and every interrupted action has its receipt.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	if err := errors.Join(CheckToken(config.Token), config.Capacity.Check()); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{Config: config, admission: newAdmission(config.Capacity), figures: sync.OnceValues(measureCorpus)}
	s.jobs = &jobList{life: ctx, most: config.Capacity.Jobs}
	s.gate = &gate.Gate{
		Policy: config.Policy, Limits: config.Limits, Ledger: func() (*ledger.Ledger, error) {
			return config.Ledger, nil
		},
	}
	var err error
	if s.pool, err = pool.New(config.Tier, s.gate.Spec(), config.Capacity.Pool); err != nil {
		return err
	}
	s.gate.Tier = s.pool

	web := &http.Server{
		Handler: s.handler(), ErrorLog: config.Log, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: readTime, IdleTimeout: idleTime, MaxHeaderBytes: maxHeader,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	if web.Shutdown(grace) != nil {
		err = cmp.Or(err, web.Close())
	}
	s.jobs.wait()
	return errors.Join(err, s.pool.Close())
}
