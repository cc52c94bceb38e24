package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/gate"
)

func init() { register("check", groupGate, newCheck) }

const exitDenied exitStatus = 2

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check --lang bash|python (-c CODE | FILE | -)",
		Short: "Ask the policy about some code, without running it",
		Long: "Ask the policy about some code, as if it ran in the current folder. There is no\n" +
			"sandbox and no receipt. Exits 0 if the code is allowed and 2 if it is denied.",
		Example: "  airlock check --lang bash --policy dev -c 'go test ./... 2>&1 | tail'\n" +
			"  airlock check analysis.py\n" +
			"  airlock check --batch commands.jsonl",
	}
	source := addCodeFlags(cmd)
	loadPolicy := addPolicyFlag(cmd, gate.Strict, gate.DefaultPolicy)
	batch := cmd.Flags().String("batch", "", "decide on each {id, lang, code} in a JSON Lines `FILE`, and exit 0")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := loadPolicy()
		if err != nil {
			return err
		}
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		place := gate.PlaceAt(dir, os.Getenv("HOME"))
		if cmd.Flags().Changed("batch") {
			if len(args) > 0 || cmd.Flags().Changed("code") {
				return hint.New("--batch takes its code from one file", "airlock check --batch commands.jsonl")
			}
			return checkBatch(cmd, policy, *batch, gate.Lang(source.lang), place)
		}
		lang, code, err := source.read(args)
		if err != nil {
			return err
		}
		return printVerdict(cmd, policy.Check(lang, gate.CleanCode(code), place))
	}
	return cmd
}

func checkBatch(cmd *cobra.Command, policy *gate.Policy, name string, lang gate.Lang, place gate.Place) error {
	if _, err := gate.ParseLang(string(lang)); lang != "" && err != nil {
		return err
	}
	rows, err := openOrStdin(cmd, name)
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot read the batch: %w", err),
			"name a file of JSON Lines, or - for standard input")
	}
	defer rows.Close()
	return policy.CheckBatch(rows, lang, place, func(v gate.BatchVerdict) error {
		return printJSON(cmd.OutOrStdout(), v)
	})
}

func printVerdict(cmd *cobra.Command, verdict gate.Verdict) error {
	switch out := cmd.OutOrStdout(); {
	case wantsJSON(cmd):
		if err := printJSON(out, verdict); err != nil {
			return err
		}
	case verdict.Allowed():
		fmt.Fprintln(out, paletteFor(out).green(verdict.Decision))
	default:
		fmt.Fprintln(out, paletteFor(out).red(verdict.Decision))
		printReasons(out, "  ", verdict.Reasons)
	}
	if !verdict.Allowed() {
		return exitDenied
	}
	return nil
}
