package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/judge"
	"github.com/airlock/airlock/internal/fix/patch"
	"github.com/airlock/airlock/internal/front/queue"
)

func init() { register("judge", groupFix, newJudge) }

func newJudge() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "judge --checks FILE --patch FILE [DIR]",
		Short: "Judge a patch by checks that it cannot see or touch",
		Long: `Run each case of the checks before and after a patch, in fresh sandboxes with no
network, and compare the output outside. DIR is the unpatched project, and is not changed.

The exit status is 0 for pass and 1 for fail. Checks that do not behave as they
claim before the patch give no verdict on it, and 125.`,
		Example: `  airlock judge --checks bug.checks.toml --patch fix.patch
  git diff main...topic | airlock judge --checks bug.checks.toml --patch -`,
		Args: atMostOneFolder,
	}
	checksFile := cmd.Flags().String("checks", "", "`file` of checks")
	patchFile := cmd.Flags().String("patch", "", "`file` that holds the patch, or - for standard input")
	flags := addProjectFlags(cmd)
	remote := addRemoteFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *checksFile == "" || *patchFile == "" || *checksFile == "-" && *patchFile == "-" {
			return hint.New("judging needs a file of checks and a patch",
				"airlock judge --checks FILE --patch FILE")
		}
		request := judge.Request{Dir: folderArg(args), ChecksName: *checksFile, Setup: flags.setup, OnStep: stepPrinter(os.Stderr, flags.quiet)}
		request.Hide = []string{*checksFile, *patchFile}
		if request.Checks, err = readExact("checks", *checksFile, checks.MaxSize); err != nil {
			return err
		}
		if request.Patch, err = readExact("patch", *patchFile, patch.MaxSize); err != nil {
			return err
		}
		if request.Tier, request.Limits, err = flags.choice.Resolve(); err != nil {
			return err
		}
		run := judge.Run
		if remote.on {
			run = func(ctx context.Context, request judge.Request) (result *judge.Result, err error) {
				err = remote.submit(ctx, flags.choice, func(s *queue.Submitter) (err error) {
					result, err = s.Judge(ctx, request)
					return err
				})
				return result, err
			}
		}
		result, err := untilSignal(cmd, request, run)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			err = printJSON(os.Stdout, result)
		} else {
			printJudgement(os.Stdout, result, result.Verdict)
		}
		if err != nil || result.Verdict == judge.Pass {
			return err
		}
		return verdictError(result)
	}
	return cmd
}

// verdictError ends a command whose verdict is no pass.
func verdictError(result *judge.Result) error {
	if result.Verdict == judge.Invalid {
		return hint.New("the checks are invalid: "+indented(result.Reasons[0]),
			"mend the checks, or see that the project is the unpatched one")
	}
	return exitStatus(1)
}
