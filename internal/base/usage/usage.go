// Package usage gives what cobra adds to both programs the manners of their own
// commands: an example in each help, and a hint in each error.
package usage

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
)

// loaders holds, for each shell, the line that turns a program's completions on.
var loaders = map[string]string{
	"bash":       "  source <(%s completion bash)",
	"zsh":        "  source <(%s completion zsh)",
	"fish":       "  %s completion fish | source",
	"powershell": "  %s completion powershell | Out-String | Invoke-Expression",
}

// AddStockCommands adds help and completion to root, which has its other commands.
func AddStockCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = fmt.Sprintf("  %s help serve", root.Name())
		case "completion":
			cmd.Example = fmt.Sprintf(loaders["bash"], root.Name())
			for _, shell := range cmd.Commands() {
				shell.Example = fmt.Sprintf(loaders[shell.Name()], root.Name())
			}
		}
	}
}

// HintAtUnknown adds a cure to cobra's complaint about a command that root lacks.
func HintAtUnknown(root *cobra.Command, err error) error {
	if err == nil || !strings.HasPrefix(err.Error(), "unknown command ") || hint.Has(err) {
		return err
	}
	return hint.Wrap(fmt.Errorf("%s", strings.TrimSpace(err.Error())), "see %s --help", root.Name())
}
