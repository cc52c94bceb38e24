package cli

import (
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/front/console"
	"github.com/airlock/airlock/internal/front/e2b"
	"github.com/airlock/airlock/internal/gate"
)

func init() { register("serve", groupMore, newServe) }

type serveFlags struct {
	listen, tokenFile string
	e2bListen         string
	sandboxes         int
	capacity          console.Capacity
	policy            func() (*gate.Policy, error)
	sandbox           *tiers.Choice
}

func newServe() *cobra.Command {
	f := &serveFlags{capacity: console.DefaultCapacity()}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web console, the HTTP API and sandboxes for programs",
		Long: `Serve the web console and the HTTP API on loopback, and print a link to it.
The token in the link can do whatever you can do with airlock.

A second port serves sandboxes to programs that use E2B's SDKs, once the three
variables that it prints are set. Their key opens nothing else.`,
		Example: "  airlock serve\n  airlock serve --listen 127.0.0.1:7300 --token-file ~/.airlock-token",
		Args:    cobra.NoArgs,
		RunE:    f.run,
	}
	f.policy, f.sandbox = addPolicyFlag(cmd, gate.Strict, gate.DefaultPolicy), addSandboxFlags(cmd)
	flags, c := cmd.Flags(), &f.capacity
	flags.StringVar(&f.listen, "listen", "127.0.0.1:0", "loopback `address` to listen on; port 0 takes a free one")
	flags.StringVar(&f.tokenFile, "token-file", "", "use the token in `FILE` (default: a new one for each start)")
	flags.StringVar(&f.e2bListen, "e2b-listen", "127.0.0.1:0", "loopback `address` for E2B's SDKs")
	flags.IntVar(&f.sandboxes, "sandboxes", e2b.DefaultSandboxes,
		"`number` of sandboxes that programs may hold at once")
	flags.IntVar(&c.Parallel, "parallel", c.Parallel, "`number` of requests that may have a sandbox at once")
	flags.IntVar(&c.Queue, "queue", c.Queue, "`number` of requests that may wait for a sandbox")
	flags.IntVar(&c.Pool, "pool", c.Pool, "`number` of single-use sandboxes to build ahead")
	flags.IntVar(&c.Jobs, "jobs", c.Jobs, "`number` of audits, fixes and tasks that may run at once")
	flags.IntVar(&c.Rate, "rate", c.Rate, "`number` of requests a second")
	return cmd
}

func (f *serveFlags) token(cmd *cobra.Command) (string, error) {
	if !cmd.Flags().Changed("token-file") {
		return rand.Text(), nil
	}
	text, err := textfile.Read(f.tokenFile, 8*console.MaxToken)
	token := strings.TrimSpace(string(text))
	if err == nil {
		err = console.CheckToken(token)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the token file %q: %w", f.tokenFile, err)
	}
	return token, nil
}

func (f *serveFlags) config(cmd *cobra.Command) (c console.Config, err error) {
	c.Capacity, c.Log = f.capacity, log.New(cmd.ErrOrStderr(), "airlock: ", 0)
	c.Model = func() (*model.Client, error) { return model.FromEnv(os.Getenv) }
	c.Auditor = func(useModel, useSandbox bool) (*audit.Auditor, error) {
		return (&stageFlags{noModel: !useModel, noSandbox: !useSandbox, choice: f.sandbox}).recordingAuditor()
	}
	if err = c.Capacity.Check(); err != nil {
		return c, err
	}
	if f.sandboxes < 0 {
		return c, hint.New("--sandboxes cannot be negative", "0 lets programs make none")
	}
	if c.Token, err = f.token(cmd); err != nil {
		return c, err
	}
	if c.Policy, err = f.policy(); err != nil {
		return c, err
	}
	if c.Tier, c.Limits, err = f.sandbox.Resolve(); err != nil {
		return c, err
	}
	if c.Dir, err = os.Getwd(); err != nil {
		return c, err
	}
	if c.State, err = state.Dir(); err != nil {
		return c, err
	}
	c.Ledger, err = ledger.OpenUser()
	return c, err
}

func (f *serveFlags) run(cmd *cobra.Command, _ []string) error {
	config, err := f.config(cmd)
	if err != nil {
		return err
	}
	listener, err := console.Listen(f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	e2bListener, err := console.Listen(f.e2bListen)
	if err != nil {
		return fmt.Errorf("--e2b-listen: %w", err)
	}
	defer e2bListener.Close()
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), endings...)
	defer stop()

	sandboxes := e2b.Config{
		Key: e2b.Key(config.Token), Ledger: config.Ledger, Flags: *f.sandbox, Sandboxes: f.sandboxes, Log: config.Log,
	}
	err = announce(cmd, "http://"+listener.Addr().String(), config.Token, "http://"+e2bListener.Addr().String(),
		sandboxes.Key)
	if err != nil {
		return err
	}
	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error { return console.Serve(ctx, listener, config) })
	servers.Go(func() error { return e2b.Serve(ctx, e2bListener, sandboxes) })
	return servers.Wait()
}

// announce says where the two servers are, and what opens them.
func announce(cmd *cobra.Command, url, token, e2bURL, key string) error {
	link := url + "/#token=" + token // a browser sends the fragment to no server
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), map[string]any{
			"link": link, "url": url, "token": token,
			"e2b": map[string]string{"api_url": e2bURL, "sandbox_url": e2bURL, "api_key": key},
		})
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "For programs that use E2B's SDKs:\n"+
		"  export E2B_API_URL=%s E2B_SANDBOX_URL=%[1]s E2B_API_KEY=%s\n", e2bURL, key)
	fmt.Fprintln(cmd.ErrOrStderr(), "The console is ready. Keep this link to yourself; Ctrl-C stops it.")
	_, err := fmt.Fprintln(cmd.OutOrStdout(), link)
	return err
}
