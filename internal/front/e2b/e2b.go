// Package e2b serves sandboxes to programs that use E2B's SDKs. Each is a
// [run.Sandbox]: this package translates, and decides nothing about its walls.
//
// One port carries what E2B spreads over several hosts, in plain HTTP/1.1:
//
//   - the API that creates, lists and kills, which takes the key as X-API-Key;
//   - a sandbox's commands, files and interpreter, which take its id as
//     E2b-Sandbox-Id and its own token as X-Access-Token;
//   - previews, for a Host of the form PORT-ID.localhost.
package e2b

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"strconv"

	"golang.org/x/sync/singleflight"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// Config is what a server works with.
type Config struct {
	// Key must come with every request to the API; see [Key].
	Key    string
	Ledger *ledger.Ledger
	// Flags are laid over every template.
	Flags tiers.Choice
	// Sandboxes is how many may stand at once.
	Sandboxes int
	// Log receives the failures that no client hears of.
	Log *log.Logger
}

type server struct {
	Config
	registry
	// domain ends the host of every preview.
	domain   string
	creating singleflight.Group // by the client's idempotency key
}

// Serve answers on listener until ctx ends. It returns once every sandbox is
// gone and has its receipt.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{Config: config, domain: "localhost:" + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}
	s.registry = registry{life: ctx, log: config.Log, room: config.Sandboxes, boxes: map[string]*box{}}
	web := &http.Server{
		Handler: s.handler(), ErrorLog: config.Log, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerTime, IdleTimeout: idleTime,
	}
	context.AfterFunc(ctx, func() { web.Close() })
	err := web.Serve(listener)
	stop()
	s.drain()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, version := range []string{"", "/v2"} {
		mux.Handle("POST "+version+"/sandboxes", s.withKey(s.create))
		mux.Handle("GET "+version+"/sandboxes", s.withKey(s.list))
		mux.Handle("POST "+version+"/sandboxes/{id}/connect", s.withKey(s.byPath(s.connect)))
	}
	mux.Handle("GET /sandboxes/{id}", s.withKey(s.byPath(s.describe)))
	mux.Handle("DELETE /sandboxes/{id}", s.withKey(s.byPath(kill)))
	mux.Handle("POST /sandboxes/{id}/timeout", s.withKey(s.byPath(setTimeout)))
	for route, handle := range withToken {
		mux.Handle(route, s.byHeader(true, handle))
	}
	for route, handle := range withoutToken {
		mux.Handle(route, s.byHeader(false, handle))
	}
	mux.Handle("GET /files", s.bySignature("read", download))
	mux.Handle("POST /files", s.bySignature("write", upload))
	mux.Handle("/", handler(unsupported))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, port, ok := previewOf(r.Host); ok {
			s.preview(w, r, id, port)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// withToken lists what a sandbox serves to whoever has its token.
var withToken = map[string]boxHandler{
	"POST /process.Process/Start":       streaming(startCommand),
	"POST /process.Process/Connect":     streaming(followCommand),
	"POST /process.Process/List":        unary(listCommands),
	"POST /process.Process/Update":      unary(resizeTerminal),
	"POST /process.Process/SendInput":   unary(sendInput),
	"POST /process.Process/StreamInput": streamInput,
	"POST /process.Process/SendSignal":  unary(sendSignal),
	"POST /process.Process/CloseStdin":  unary(closeStdin),

	"POST /filesystem.Filesystem/Stat":             unary(stat),
	"POST /filesystem.Filesystem/ListDir":          unary(listDir),
	"POST /filesystem.Filesystem/MakeDir":          unary(makeDir),
	"POST /filesystem.Filesystem/Move":             unary(move),
	"POST /filesystem.Filesystem/Remove":           unary(remove),
	"POST /filesystem.Filesystem/WatchDir":         streaming(watchDir),
	"POST /filesystem.Filesystem/CreateWatcher":    unary(createWatcher),
	"POST /filesystem.Filesystem/GetWatcherEvents": unary(pollWatcher),
	"POST /filesystem.Filesystem/RemoveWatcher":    unary(removeWatcher),

	"POST /execute": execute,
}

// withoutToken lists the routes to which the SDKs send none. They run no code of
// the caller's and show no file, and the id cannot be guessed.
var withoutToken = map[string]boxHandler{
	"GET /health":                 health,
	"POST /contexts":              createContext,
	"GET /contexts":               listContexts,
	"DELETE /contexts/{id}":       removeContext,
	"POST /contexts/{id}/restart": restartContext,
}
