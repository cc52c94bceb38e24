package cli

import (
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/run"
)

// sessionFlags are the flags that run and resume share.
type sessionFlags struct {
	choice  *tiers.Choice
	options run.Options
	agent   string
	quiet   bool
	detach  bool
}

func addSessionFlags(cmd *cobra.Command) *sessionFlags {
	f := &sessionFlags{choice: addSandboxFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&f.options.Net, "net", "", "`network`: public or none (default public)")
	flags.StringArrayVar(&f.options.Allow, "allow", nil,
		"lock the network to this `host`, *.domain, host:port or preset; may be repeated")
	flags.StringArrayVar(&f.options.HostPorts, "host-port", nil,
		"open this `port` of the host's loopback, or host:port on its network")
	flags.StringArrayVar(&f.options.Grants, "grant", nil,
		"lend this `credential`, such as github:OWNER/REPO or npm, whose value stays outside; may be repeated")
	flags.DurationVar(&f.options.ApprovalTime, "approval-time", 0,
		"how long a request waits for airlock approve (default 2m)")
	flags.StringArrayVar(&f.options.Env, "env", nil, "pass on a variable, as `NAME[=VALUE]`; may be repeated")
	flags.StringArrayVar(&f.options.Mounts, "mount", nil, "show this `path` of the host, read-only; may be repeated")
	flags.BoolVar(&f.options.Reads, "reads", false, "add files that are read to the timeline, which is slower")
	flags.StringVar(&f.agent, "agent", "", "set up this `agent` for a command that starts it by itself")
	flags.BoolVarP(&f.detach, "detach", "d", false, "start in the background, and print the run's id")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "leave out progress and the closing summary")
	return f
}

func (f *sessionFlags) request(argv []string) run.Request {
	f.options.Sandbox = *f.choice
	return run.Request{Argv: argv, Agent: f.agent, Detach: f.detach, Options: f.options}
}
