package cli

import (
	"context"
	"os"
	"slices"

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
		Use:   "judge --patch FILE (--checks FILE | --test-patch FILE | --tests-from-patch) [DIR]",
		Short: "Judge a patch by checks that it cannot see, or by tests",
		Long: `Run cases or tests before and after a patch, in fresh sandboxes with no network.
A case's output is compared outside. Of new tests, some must fail before and all
pass after, and no other may regress. DIR is the unpatched project, and is not changed.

The exit status is 0 for pass and 1 for fail. Checks or a test patch that do not
behave as they claim before the patch give no verdict on it, and 125.`,
		Example: `  git diff main...topic | airlock judge --patch - --tests-from-patch
  airlock judge --patch fix.patch --test-patch tests.patch
  airlock judge --patch fix.patch --checks bug.checks.toml`,
		Args: atMostOneFolder,
	}
	var files judgeFiles
	cmd.Flags().StringVar(&files.checks, "checks", "", "`file` of checks")
	cmd.Flags().StringVar(&files.patch, "patch", "", "`file` that holds the patch, or - for standard input")
	cmd.Flags().StringVar(&files.tests, "test-patch", "",
		"`file` of a patch whose tests must fail before and pass after")
	cmd.Flags().BoolVar(&files.fromPatch, "tests-from-patch", false, "judge the patch by its own test files")
	flags := addProjectFlags(cmd)
	remote := addRemoteFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request := judge.Request{Dir: folderArg(args), Setup: flags.setup, OnStep: stepPrinter(os.Stderr, flags.quiet)}
		if err := files.read(&request); err != nil {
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

// judgeFiles are the flags that say what is judged, and by what.
type judgeFiles struct {
	checks, patch, tests string
	fromPatch            bool
}

func (f judgeFiles) read(request *judge.Request) (err error) {
	request.ChecksName, request.TestsFromPatch, request.Hide = f.checks, f.fromPatch,
		[]string{f.checks, f.patch, f.tests}
	if f.patch == "" || f.checks == "" && f.tests == "" && !f.fromPatch {
		return hint.New("judging needs a patch, and checks or tests",
			"airlock judge --checks FILE --patch FILE; or --test-patch FILE or --tests-from-patch in place of --checks")
	}
	if first := slices.Index(request.Hide, "-"); first >= 0 && slices.Contains(request.Hide[first+1:], "-") {
		return hint.New("only one file can come from standard input", "give the others by name")
	}
	if f.checks != "" {
		request.Checks, err = readExact("checks", f.checks, checks.MaxSize)
	}
	if f.tests != "" && err == nil {
		request.TestPatch, err = readExact("test-patch", f.tests, patch.MaxSize)
	}
	if err == nil {
		request.Patch, err = readExact("patch", f.patch, patch.MaxSize)
	}
	return err
}

// verdictError ends a command whose verdict is no pass.
func verdictError(result *judge.Result) error {
	if result.Verdict == judge.Invalid {
		return hint.New("the checks are invalid: "+indented(result.Reasons[0]),
			"mend the checks or the tests, or see that the project is the unpatched one")
	}
	return exitStatus(1)
}
