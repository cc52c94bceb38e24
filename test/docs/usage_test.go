package docs_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	broker "github.com/airlock/airlock/internal/broker/command"
	"github.com/airlock/airlock/internal/front/cli"
	"github.com/airlock/airlock/internal/testenv"
)

var programs = map[string]func() *cobra.Command{"airlock": cli.Commands, "airlock-broker": broker.Commands}

func parse(t *testing.T, where, script string) *syntax.File {
	t.Helper()
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), where)
	if err != nil {
		t.Fatalf("%v\n%s", err, script)
	}
	return file
}

// checkUsage looks up each command and flag that a script gives to our
// programs, and returns the commands.
func checkUsage(t *testing.T, where string, script syntax.Node) (called []string) {
	t.Helper()
	for node := range syntax.Preorder(script) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || programs[filepath.Base(call.Args[0].Lit())] == nil {
			continue
		}
		var args []string
		for _, word := range call.Args[1:] {
			args = append(args, wordText(word))
		}
		cmd, rest, err := programs[filepath.Base(call.Args[0].Lit())]().Find(args)
		if err == nil && !cmd.DisableFlagParsing && !strings.Contains(strings.Join(rest, " "), "--help") {
			if err = cmd.ParseFlags(rest); err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
		}
		if err != nil {
			t.Errorf("%s: %q: %v", where, args, err)
		}
		called = append(called, cmd.CommandPath())
	}
	return called
}

// wordText is a word without its quotes. An expansion stands as 1, which fits
// a flag of any type.
func wordText(word *syntax.Word) string {
	var text strings.Builder
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			text.WriteString(node.Value)
		case *syntax.SglQuoted:
			text.WriteString(node.Value)
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst:
			text.WriteString("1")
			return false
		}
		return true
	})
	return text.String()
}

func TestEveryCommandHasAnExampleOfItself(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		called := checkUsage(t, cmd.CommandPath(), parse(t, cmd.CommandPath(), cmd.Example))
		if !strings.Contains(strings.Join(called, "\n"), cmd.CommandPath()) || cmd.Short == "" {
			t.Errorf("%s has no summary, or no example of itself:\n%s", cmd.CommandPath(), cmd.Example)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	for _, root := range programs {
		cmd := root()
		cmd.InitDefaultHelpCmd() // as cobra does when it runs
		cmd.InitDefaultCompletionCmd()
		visit(cmd)
	}
}

func TestAnUnknownCommandGetsAHint(t *testing.T) {
	u := testenv.NewUser(t)
	for name := range programs {
		program := testenv.Program(t, name)
		for _, word := range []string{"frobnicate", "serv"} {
			if out := u.Run(program, word); out.Code != 125 || !strings.HasSuffix(out.Stderr, "\nhint: see "+name+" --help\n") {
				t.Errorf("%s %s: %+v", name, word, out)
			}
		}
		if script := u.Must(program, "completion", "bash"); !strings.Contains(script, "__start_"+name) {
			t.Errorf("the completions of %s are %.200q", name, script)
		}
	}
}
