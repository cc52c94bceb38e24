package command

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/broker/schema"
)

func newSchemaCompat() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compat OLD NEW",
		Short: "Say whether a new schema accepts all that the old one did",
		Long: "Say whether a new schema accepts all that the old one did, and exit 1 if it may not.\n" +
			"Swap the files to ask whether old receivers understand all that the new one lets through.",
		Example: "  airlock-broker schema compat refund.proto refund-next.proto",
		Args:    takes(2, 2),
	}
	message := messageFlag(cmd)
	newMessage := cmd.Flags().String("new-message", "", "its `NAME` in the new file, if that differs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		before, err := loadSchema(cmd.Context(), args[0], *message)
		if err != nil {
			return err
		}
		after, err := loadSchema(cmd.Context(), args[1], cmp.Or(*newMessage, *message))
		if err != nil {
			return err
		}
		changes := schema.Compare(before, after)
		compatible, text, conclusion := true, "", "compatible\n"
		for _, change := range changes {
			kind := "allowed "
			if change.Breaking {
				compatible, kind, conclusion = false, "breaking", "not compatible\n"
			}
			text += fmt.Sprintf("%s  %s %s\n", kind, change.Field, change.What)
		}
		if err := show(cmd, map[string]any{"compatible": compatible, "changes": changes},
			text+conclusion); err != nil || compatible {
			return err
		}
		return errVerdict
	}
	return cmd
}
