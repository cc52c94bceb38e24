package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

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
	accept, revoke            []string
}

func newAudit() *cobra.Command {
	var flags auditFlags
	cmd := &cobra.Command{
		Use:   "audit TARGET [-- SERVER-COMMAND…]",
		Short: "Grade a skill, plugin or MCP server before you install it",
		Long: `Grade a skill, plugin or MCP server before you install it.

TARGET is a folder, a file, an archive, a git URL or npm:NAME.
The exit status is 0 for allow, 1 for quarantine and 2 for block.`,
		Example: `  airlock audit ./my-skill
  airlock audit https://github.com/anthropics/skills/tree/main/skills/pdf
  airlock audit npm:@modelcontextprotocol/server-memory
  airlock audit --installed
  airlock audit --pin ./server -- node ./server/index.js`,
		RunE: flags.run,
	}
	flags.stages, flags.remote = addStageFlags(cmd), addRemoteFlags(cmd)
	cmd.Flags().BoolVar(&flags.sarif, "sarif", false, "print the findings as SARIF 2.1.0")
	cmd.Flags().BoolVar(&flags.installed, "installed", false, "audit everything that your agents already have")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show every finding and entry point")
	cmd.Flags().StringSliceVar(&flags.accept, "accept", nil, "accept the finding with this `digest`, until its file changes")
	cmd.Flags().StringSliceVar(&flags.revoke, "revoke", nil, "no longer accept the finding with this `digest`")
	cmd.Flags().BoolVar(&flags.pin, "pin", false, "record the target's files and behaviour, for watch and for later audits")
	cmd.Flags().BoolVar(&flags.unpin, "unpin", false, "forget the target's pin, and audit nothing")
	return cmd
}

func (f *auditFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case f.sarif && wantsJSON(cmd):
		return hint.New("--json and --sarif exclude each other", "give one of them")
	case f.installed && len(args)+len(f.accept)+len(f.revoke) > 0:
		return hint.New("--installed takes no target, --accept or --revoke",
			"airlock audit --installed, then airlock audit NAME for one of them")
	case f.remote.on && slices.ContainsFunc([]string{"installed", "accept", "revoke", "pin", "unpin", "fetch-deps"}, cmd.Flags().Changed):
		return hint.New("--installed, --accept, --revoke, --pin, --unpin and --fetch-deps are about this machine",
			"leave out --remote")
	case f.stages.server != nil && (f.installed || f.remote.on || f.stages.noSandbox):
		return hint.New("a server's command is for the trial of one target on this machine",
			"airlock audit ./server -- node ./server/index.js")
	case f.unpin && (f.pin || f.installed):
		return hint.New("--unpin takes one target, and excludes --pin", "airlock audit --unpin ./server")
	case !f.installed && len(args) != 1:
		return hint.New("audit takes one target: a folder, a file, an archive, a git URL or npm:NAME",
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
	auditor.Accept, auditor.Revoke, auditor.Pin = f.accept, f.revoke, f.pin
	// An interrupted audit still removes what it has unpacked.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if f.installed {
		return f.runInstalled(ctx, cmd, auditor)
	}
	var report *audit.Report
	if f.remote.on {
		err = f.remote.submit(ctx, f.stages.choice, func(s *queue.Submitter) (err error) {
			report, err = s.Audit(ctx, args[0], queue.Stages{NoModel: f.stages.noModel, NoSandbox: f.stages.noSandbox})
			return err
		})
	} else {
		report, err = auditor.Audit(ctx, args[0])
	}
	switch out := cmd.OutOrStdout(); {
	case err != nil:
	case f.sarif:
		err = printJSON(out, audit.SARIF(report))
	case wantsJSON(cmd):
		err = printJSON(out, report)
	default:
		printScorecard(out, report, f.verbose)
	}
	if err != nil {
		return err
	}
	if f.pin {
		printPin(cmd.ErrOrStderr(), report)
	}
	return exitStatus(report.Verdict.ExitCode())
}

// runInstalled exits with the strictest verdict.
func (f *auditFlags) runInstalled(ctx context.Context, cmd *cobra.Command, auditor *audit.Auditor) error {
	project, err := os.Getwd()
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	var reports []*audit.Report
	var counts [3]int
	worst := 0
	err = auditor.AuditInstalled(ctx, target.FindInstalled(os.Getenv, project), func(report *audit.Report) error {
		counts[report.Verdict.ExitCode()]++
		worst = max(worst, report.Verdict.ExitCode())
		switch {
		case f.sarif:
			report.SBOM = nil // SARIF does not need the files, and there may be many
			reports = append(reports, report)
		case wantsJSON(cmd):
			return printJSON(out, report)
		case f.verbose:
			printScorecard(out, report, true)
			fmt.Fprintln(out)
		default:
			printVerdictLine(out, report)
		}
		return nil
	})
	if err == nil && f.sarif {
		err = printJSON(out, audit.SARIF(reports...))
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%d installed: %d allowed, %d quarantined, %d blocked\n", counts[0]+counts[1]+counts[2], counts[0], counts[1], counts[2])
	return exitStatus(worst)
}
