package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/reason"
)

// addPolicyFlag adds --policy, and returns what loads it. An empty value, as an
// unset shell variable gives, is an error and not the default.
func addPolicyFlag(
	cmd *cobra.Command, usual string, fallback func() (*gate.Policy, error),
) func() (*gate.Policy, error) {
	name := cmd.Flags().String("policy", "", "`policy` to decide by: strict, dev or a TOML file (default "+usual+")")
	return func() (*gate.Policy, error) {
		if !cmd.Flags().Changed("policy") {
			return fallback()
		}
		return gate.LoadPolicy(*name)
	}
}

// codeFlags say which code check and exec decide on.
type codeFlags struct {
	cmd        *cobra.Command
	lang, code string
}

func addCodeFlags(cmd *cobra.Command) *codeFlags {
	f := &codeFlags{cmd: cmd}
	cmd.Flags().StringVar(&f.lang, "lang", "",
		"`language` of the code: bash or python (default: by the file's extension)")
	cmd.Flags().StringVarP(&f.code, "code", "c", "", "the `CODE` itself, in place of a file")
	return f
}

func (f *codeFlags) read(args []string) (gate.Lang, string, error) {
	inline := f.cmd.Flags().Changed("code")
	if inline && len(args) != 0 || !inline && len(args) != 1 {
		return "", "", hint.Wrap(errors.New("give the code once: as -c CODE, as a file, or as - for standard input"),
			"%s --lang bash -c 'ls -l'", f.cmd.CommandPath())
	}
	name := f.lang
	if name == "" && !inline {
		name = map[string]string{
			".sh": "bash", ".bash": "bash", ".py": "python",
		}[strings.ToLower(filepath.Ext(args[0]))]
	}
	if name == "" {
		return "", "", hint.New("the code's language is not given", "add --lang bash or --lang python")
	}
	lang, err := gate.ParseLang(name)
	if err != nil || inline {
		return lang, f.code, err
	}
	file, err := openOrStdin(f.cmd, args[0])
	if err != nil {
		return "", "", hint.Wrap(fmt.Errorf("cannot read the code: %w", err),
			"to give the code itself, put -c before it")
	}
	defer file.Close()
	// Code past the limit is a denial and not an error. UTF-16 with CRLF can shrink to a quarter.
	data, err := io.ReadAll(io.LimitReader(file, 4*gate.MaxCode+8))
	if err != nil {
		return "", "", hint.Wrap(fmt.Errorf("cannot read the code: %w", err),
			"name one file, or - for standard input")
	}
	return lang, string(data), nil
}

func openOrStdin(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(name)
}

func printReasons(w io.Writer, margin string, reasons []reason.Reason) {
	colour := paletteFor(w)
	for _, r := range reasons {
		kind := colour.yellow(string(r.Kind))
		if r.Kind == reason.Harmful {
			kind = colour.red(string(r.Kind))
		}
		fmt.Fprintf(w, "%sline %d: %s: %s %s\n", margin, r.Line, kind, visible.Line(r.Message),
			colour.dim("["+r.Rule+"]"))
	}
}
