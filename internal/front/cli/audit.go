package cli

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/net/http/httpguts"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/front/queue"
)

func init() { register("audit", groupAudit, newAudit) }

type auditFlags struct {
	stages                    *stageFlags
	remote                    *remoteFlags
	sarif, installed, verbose bool
	pin, unpin                bool
	accept, revoke, headers   []string
	baseline                  string
	callTools                 bool
}

func newAudit() *cobra.Command {
	var flags auditFlags
	cmd := &cobra.Command{
		Use:   "audit TARGET… [-- SERVER-COMMAND…]",
		Short: "Grade a skill, plugin or MCP server before you install it",
		Long: `Grade a skill, plugin or MCP server before you install it.

TARGET is a folder, a file, an archive, a git URL, npm:NAME, pypi:NAME,
oci:IMAGE or mcp:URL. The exit status is that of the strictest verdict: 0 for
allow, 1 for quarantine and 2 for block.`,
		Example: `  airlock audit ./my-skill
  airlock audit https://github.com/anthropics/skills/tree/main/skills/pdf
  airlock audit npm:@modelcontextprotocol/server-memory
  airlock audit --baseline audit-baseline.json --sarif skills/*
  airlock audit --installed
  airlock audit --pin ./server -- node ./server/index.js`,
		RunE: flags.run,
	}
	flags.stages, flags.remote = addStageFlags(cmd), addRemoteFlags(cmd)
	cmd.Flags().BoolVar(&flags.sarif, "sarif", false, "print the findings as SARIF 2.1.0")
	cmd.Flags().BoolVar(&flags.installed, "installed", false, "audit everything that your agents already have")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show every finding and entry point")
	cmd.Flags().StringSliceVar(&flags.accept, "accept", nil,
		"accept the finding with this `digest`, until its file changes")
	cmd.Flags().StringSliceVar(&flags.revoke, "revoke", nil, "no longer accept the finding with this `digest`")
	cmd.Flags().StringVar(&flags.baseline, "baseline", "", "take acceptances from this `file`, and keep new ones in it")
	cmd.Flags().StringArrayVar(&flags.headers, "header", nil, "send this `'NAME: VALUE'` to the server at mcp:URL")
	cmd.Flags().BoolVar(&flags.callTools, "call-tools", false, "call each tool of the server at mcp:URL, for real")
	cmd.Flags().BoolVar(&flags.pin, "pin", false,
		"record the target's files and behaviour, for watch and for later audits")
	cmd.Flags().BoolVar(&flags.unpin, "unpin", false, "forget the target's pin, and audit nothing")
	return cmd
}

var localFlags = []string{
	"installed", "accept", "revoke", "baseline", "pin", "unpin", "fetch-deps", "header", "call-tools",
}

func (f *auditFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case f.sarif && wantsJSON(cmd):
		return hint.New("--json and --sarif exclude each other", "give one of them")
	case f.installed && len(args)+len(f.accept)+len(f.revoke) > 0:
		return hint.New("--installed takes no target, --accept or --revoke",
			"airlock audit --installed, then airlock audit NAME for one of them")
	case f.remote.on && slices.ContainsFunc(localFlags, cmd.Flags().Changed):
		return hint.New("--"+strings.Join(localFlags, ", --")+" are about this machine", "leave out --remote")
	case len(args) > 1 && (len(f.accept)+len(f.revoke) > 0 || f.unpin || f.stages.server != nil):
		return hint.New("--accept, --revoke, --unpin and a server's command take one target", "audit each by itself")
	case (f.headers != nil || f.callTools) && (len(args) != 1 || !strings.HasPrefix(args[0], "mcp:")):
		return hint.New("--header and --call-tools take one server at a URL",
			"airlock audit --call-tools mcp:https://HOST/mcp")
	case f.stages.server != nil && (f.installed || f.remote.on || f.stages.noSandbox):
		return hint.New("a server's command is for the trial of one target on this machine",
			"airlock audit ./server -- node ./server/index.js")
	case f.unpin && (f.pin || f.installed):
		return hint.New("--unpin takes one target, and excludes --pin", "airlock audit --unpin ./server")
	case !f.installed && len(args) == 0:
		return hint.New("audit takes a target: a folder, a file, an archive, a git URL, a package or a server",
			"airlock audit ./my-skill")
	}
	return nil
}

func (f *auditFlags) run(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash > 0 && dash < len(args) {
		args, f.stages.server = args[:dash], args[dash:]
	}
	if err := f.check(cmd, args); err != nil {
		return err
	}
	auditor, err := f.stages.recordingAuditor()
	if err != nil {
		return err
	}
	if f.unpin {
		return unpin(cmd, auditor, args[0])
	}
	if err := f.configure(auditor); err != nil {
		return err
	}
	// An interrupted audit still removes what it has unpacked.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	out := &auditOutput{auditFlags: f, cmd: cmd, list: len(args) != 1}
	if f.installed {
		project, err := os.Getwd()
		if err == nil {
			err = auditor.AuditInstalled(ctx, target.FindInstalled(os.Getenv, project), out.add)
		}
		return out.finish(err)
	}
	var failed error // one target without a verdict does not cost the others theirs
	for _, name := range args {
		report, err := f.audit(ctx, auditor, name)
		if err == nil {
			err = out.add(report)
		}
		if failed = errors.Join(failed, err); ctx.Err() != nil {
			break
		}
	}
	return out.finish(failed)
}

func (f *auditFlags) configure(auditor *audit.Auditor) (err error) {
	auditor.Accept, auditor.Revoke, auditor.Pin, auditor.Follow = f.accept, f.revoke, f.pin, true
	auditor.Options = target.Options{Header: http.Header{}, CallTools: f.callTools}
	for _, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return hint.New("a --header is not a name, a colon and a value", "--header 'Authorization: Bearer TOKEN'")
		}
		auditor.Options.Header.Add(name, strings.TrimSpace(value))
	}
	if f.baseline != "" {
		if auditor.Baseline, err = audit.ReadBaseline(f.baseline, len(f.accept) > 0); err == nil {
			auditor.Baseline.Records = true
		}
	}
	return err
}

func (f *auditFlags) audit(ctx context.Context, auditor *audit.Auditor, name string) (report *audit.Report, err error) {
	if !f.remote.on {
		return auditor.Audit(ctx, name)
	}
	err = f.remote.submit(ctx, f.stages.choice, func(s *queue.Submitter) (err error) {
		report, err = s.Audit(ctx, name, queue.Stages{NoModel: f.stages.noModel, NoSandbox: f.stages.noSandbox})
		return err
	})
	return report, err
}
