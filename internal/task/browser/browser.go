// Package browser drives a real Chromium inside a sandbox.
//
// The DevTools protocol runs over the sandbox's standard streams, so it works
// in every tier and there is no port for a page to find. Chromium's own sandbox
// cannot nest in ours, so all that it says is hostile, and no rule rests on it:
// hosts are locked and requests are held by the gateway outside.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// launcher moves the streams to the descriptors that --remote-debugging-pipe uses.
const launcher = `exec 3<&0 4>&1 </dev/null >&2; exec "$@"`

var flags = [...]string{
	"--headless", "--remote-debugging-pipe", "--no-sandbox", "--no-zygote", "--disable-gpu", "--disable-dev-shm-usage",
	"--user-data-dir=/tmp/chromium", "--password-store=basic", "--no-first-run", "--mute-audio", "--hide-scrollbars",
	"--no-proxy-server", "--disable-quic", // the gateway carries only TCP
	// Its own errands would be refused, and would fill the timeline.
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
	"--disable-default-apps",
	"--disable-component-extensions-with-background-pages", "--disable-breakpad", "--disable-domain-reliability",
	"--no-pings",
	"--disable-features=BackForwardCache,HttpsUpgrades,Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,NetworkTimeServiceQuerying",
	"--gaia-url=https://none.invalid/",
	"--host-resolver-rules=MAP none.invalid ~NOTFOUND, MAP update.googleapis.com ~NOTFOUND, MAP " +
		"connectivitycheck.gstatic.com ~NOTFOUND",
}

// Find returns the browser to use: $AIRLOCK_BROWSER, or the first that is
// installed. If the host has none it returns a name, since an image may have one.
func Find() string {
	names := []string{"chromium", "chromium-browser", "google-chrome", "chrome-headless-shell"}
	if own := os.Getenv("AIRLOCK_BROWSER"); own != "" {
		names = []string{own}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			if path, err = filepath.Abs(path); err == nil {
				return path
			}
		}
	}
	return names[0]
}

// Options say what is run and what holds it.
type Options struct {
	Program string
	Tier    sandbox.Tier
	Limits  sandbox.Limits
	// Tools show the program if it is not among the system's.
	Tools toolchain.Plan
	// Network needs no Authority.
	Network egress.Config
	Events  func(timeline.Event)
	// Holding reports whether a request is waiting for a person.
	Holding func() bool
}

// A Browser shows one page at a time. It is not for concurrent use.
type Browser struct {
	conn    *conn
	holding func() bool
	tab     atomic.Pointer[tab]
	kill    context.CancelFunc

	gone    chan struct{} // closed once these two are set
	output  session.Output
	failure error
}

// Start runs a browser until ctx ends or it is closed.
func Start(ctx context.Context, o Options) (*Browser, error) {
	authority, err := egress.NewAuthority()
	if err != nil {
		return nil, err
	}
	o.Network.Authority = authority
	stdin, commands := io.Pipe()
	answers, stdout := io.Pipe()
	running, kill := context.WithCancel(ctx)
	b := &Browser{conn: newConn(commands), holding: o.Holding, kill: kill, gone: make(chan struct{})}
	spec := session.Spec{
		Tier: o.Tier, Walls: sandbox.Spec{Limits: o.Limits.Or(DefaultLimits())}, Tools: o.Tools, Egress: &o.Network,
		Events: o.Events,
	}
	argv := slices.Concat([]string{"sh", "-c", launcher, "sh", o.Program}, flags[:], []string{
		"--ignore-certificate-errors-spki-list=" + authority.Pin(), // the gateway checks the real certificates
		fmt.Sprintf("--window-size=%d,%d", width, height), "about:blank",
	})
	go func() {
		defer close(b.gone)
		var err error
		cmd := sandbox.Command{Argv: argv, Stdin: stdin, Stdout: stdout}
		if b.output, err = session.Capture(running, spec.Run, cmd, spec.Walls.Limits, maxSaid); errors.Is(err,
			context.Canceled) {
			err = nil
		}
		b.failure = errors.Join(err, stdin.Close(), stdout.Close())
	}()
	go func() {
		b.conn.read(answers, func(m message) {
			if t := b.tab.Load(); t != nil && m.SessionID == t.session {
				t.observe(m)
			}
		})
		answers.Close()
		kill()
	}()

	starting, stop := b.patiently(ctx, startPatience)
	defer stop()
	if err := b.conn.call(starting, "", "Browser.setDownloadBehavior", object{"behavior": "deny"}, nil); err != nil {
		if err := cmp.Or(b.Close(), ctx.Err()); err != nil {
			return nil, err
		}
		why := strings.TrimSpace(cmp.Or(b.output.Failure(), err.Error()))
		return nil, hint.Wrap(fmt.Errorf("cannot start %s: it %s", o.Program, why),
			"install Chromium, not as a snap, or point AIRLOCK_BROWSER at it")
	}
	return b, nil
}

// Ended says why the browser is no longer running, or returns "".
func (b *Browser) Ended() string {
	select {
	case <-b.conn.ended:
		<-b.gone
		return cmp.Or(b.output.Stopped(), "crashed")
	default:
		return ""
	}
}

// Close ends the browser. An error means that its sandbox failed.
func (b *Browser) Close() error {
	b.kill()
	<-b.gone
	return b.failure
}

// Result says what held a browser that has been closed.
func (b *Browser) Result() sandbox.Result { return b.output.Result }

var errSlow = errors.New("the page does not answer")

// patiently returns a context that ends after limit, not counting the time in
// which a person is being asked.
func (b *Browser) patiently(parent context.Context, limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for spent := time.Duration(0); spent < limit && ctx.Err() == nil; time.Sleep(5 * poll) {
			if !b.holding() {
				spent += 5 * poll
			}
		}
		cancel(errSlow)
	}()
	return ctx, func() { cancel(nil) }
}
