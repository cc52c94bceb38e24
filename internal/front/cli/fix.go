package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/judge"
	"github.com/airlock/airlock/internal/fix/report"
	"github.com/airlock/airlock/internal/task"
)

func init() { register("fix", groupFix, newFix) }

func newFix() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix (--report FILE|URL | --text TEXT) [--checks FILE] [--out PATCH] [DIR]",
		Short: "Turn a bug report into a patch, with a verdict that its author cannot forge",
		Long: `Reproduce a reported bug, have a model or an agent fix it in a sandbox, and judge
the patch by cases that the fixer never saw. The project is not changed.

The exit status is 0 for fixed, and 1 for not fixed or could not reproduce.
Checks of your own that do not behave as they claim give 125.`,
		Example: `  airlock fix --report https://github.com/astanin/python-tabulate/issues/365
  airlock fix --text 'FtoaWithDigits(200, 0) gives "2"' --agent claude
  airlock fix --report bug.md --checks bug.checks.toml --out fix.patch`,
		Args: atMostOneFolder,
	}
	var request fix.Request
	flags := cmd.Flags()
	source := flags.String("report", "", "`file` or GitHub issue URL of the report, or - for standard input")
	text := flags.String("text", "", "the report itself, as `text`")
	flags.StringVar(&request.ChecksName, "checks", "", "`file` of checks; without it a model writes them")
	out := flags.String("out", "", "`file` for the patch (default airlock-fix-RUN.patch)")
	flags.StringVar(&request.Agent, "agent", "",
		"`name` of a coding agent to fix it with: claude, codex, or one in the settings")
	flags.StringArrayVar(&request.Editable, "editable", nil,
		"`pattern` for what the patch may touch, in place of the model's choice; may be repeated")
	addBudgetFlags(cmd, &request.Budget)
	project := addProjectFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if (*source == "") == (*text == "") || *source == "-" && request.ChecksName == "-" {
			return hint.New("a fix needs one report", "give --report FILE, --report URL or --text TEXT")
		}
		if err := checkOut(*out, *source, request.ChecksName); err != nil {
			return err
		}
		if request.Tier, request.Limits, err = project.choice.Resolve(); err != nil {
			return err
		}
		if request.Report, err = readReport(cmd.Context(), *source, *text); err != nil {
			return err
		}
		if cmd.Flags().Changed("checks") {
			if request.Checks, err = readExact("checks", request.ChecksName, checks.MaxSize); err != nil {
				return err
			}
		}
		request.Dir, request.Setup, request.OnStep = folderArg(args), project.setup, stepPrinter(os.Stderr,
			project.quiet)
		request.Hide = []string{request.ChecksName, *out}
		if !project.quiet {
			request.OnChecks = func(c *checks.Checks) { printModelChecks(os.Stderr, c) }
		}
		var sealed *fix.Result
		request.OnProgress = func(r fix.Result) { sealed = &r }
		result, err := untilSignal(cmd, request, task.Fix)
		if err != nil {
			keepUnjudged(sealed, *out)
			return err
		}
		return handBack(cmd, result, *out)
	}
	return cmd
}

func readReport(ctx context.Context, source, text string) ([]byte, error) {
	switch {
	case source == "":
		return []byte(text), nil
	case report.IsURL(source):
		return report.Fetch(ctx, source)
	}
	return readExact("report", source, report.MaxSize)
}

// checkOut finds out before the work whether its result can be written.
func checkOut(out string, inputs ...string) error {
	if info, err := os.Stat(out); out == "-" || err == nil && !info.Mode().IsRegular() {
		return hint.Wrap(fmt.Errorf("%q cannot be the patch's file", out),
			"give --out a file's name; --json prints the patch too")
	} else if err == nil {
		for _, input := range inputs {
			if other, err := os.Stat(input); err == nil && os.SameFile(info, other) {
				return hint.Wrap(fmt.Errorf("the patch would replace %q", input), "give --out another name")
			}
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(out), ".airlock-")
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot write the patch in %q: %w", filepath.Dir(out), errors.Unwrap(err)),
			"give --out a file in a folder that you can write to")
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// handBack saves and prints a result. A file that cannot be saved is printed.
func handBack(cmd *cobra.Command, result *fix.Result, out string) error {
	saved, err := saveFix(result, out)
	if err != nil {
		err = hint.Wrap(err, "the patch and the checks are in the JSON above")
	}
	if wantsJSON(cmd) || err != nil {
		err = errors.Join(err, printJSON(os.Stdout, saved))
	} else {
		printFix(os.Stdout, saved)
	}
	if err != nil || result.Verdict == judge.Pass {
		return err
	}
	return verdictError(&result.Result)
}
