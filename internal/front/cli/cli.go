// Package cli is the airlock command: flags in, text or JSON out, and no
// decisions of its own. Each command has one file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/release"
	"github.com/airlock/airlock/internal/base/usage"
	"github.com/airlock/airlock/internal/base/visible"
)

// exitFailure means that Airlock itself failed or was called wrongly. No
// verdict uses it.
const exitFailure = 125

// exitStatus is returned by a command that has said all it has to say and
// ends with this status.
type exitStatus int

func (e exitStatus) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// The groups under which help lists the commands.
const (
	groupRuns   = "Run an agent on a copy:"
	groupGate   = "Gate one action:"
	groupAudit  = "Audit an extension:"
	groupFix    = "Fix and verify:"
	groupLedger = "Check the record:"
	groupMore   = "Serve and set up:"
)

type command struct {
	name, group string
	build       func() *cobra.Command
}

var commands []command

// register adds a command. It is built only when it is called or listed.
func register(name, group string, build func() *cobra.Command) {
	commands = append(commands, command{name, group, build})
}

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	defer attendWitnesses()()
	root := newRoot(args)
	root.SetArgs(args)
	err := root.ExecuteContext(context.Background())
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		printError(usage.HintAtUnknown(root, err))
		return exitFailure
	}
	return 0
}

func printError(err error) {
	fmt.Fprintf(os.Stderr, "airlock: %s\n", visible.Text(err.Error()))
}

// Commands returns every command, for the manual and for completions.
func Commands() *cobra.Command { return newRoot(nil) }

func newRoot(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:           "airlock",
		Short:         "Contain an AI agent, see what it did, and choose what gets out",
		Example:       "  airlock run claude\n  airlock review",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(withUsageHint)
	root.PersistentFlags().Bool("json", false, "print the result as JSON")
	for _, group := range []string{groupRuns, groupGate, groupAudit, groupFix, groupLedger, groupMore} {
		root.AddGroup(&cobra.Group{ID: group, Title: group})
	}
	root.SetHelpCommandGroupID(groupMore)
	root.SetCompletionCommandGroupID(groupMore)

	needed := commands
	if i := slices.IndexFunc(commands, func(c command) bool { return len(args) > 0 && c.name == args[0] }); i >= 0 {
		needed = commands[i : i+1]
	}
	for _, c := range needed {
		cmd := c.build()
		cmd.GroupID = c.group
		hintAtArguments(cmd)
		root.AddCommand(cmd)
	}
	if len(needed) > 1 {
		root.Version = release.Current().String()
		usage.AddStockCommands(root)
	}
	return root
}

func withUsageHint(cmd *cobra.Command, err error) error {
	if err == nil || hint.Has(err) {
		return err
	}
	return hint.Wrap(err, "see %s --help", cmd.CommandPath())
}

// hintAtArguments gives cobra's complaints about arguments a cure.
func hintAtArguments(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return withUsageHint(cmd, check(cmd, args)) }
	}
	for _, sub := range cmd.Commands() {
		hintAtArguments(sub)
	}
}
