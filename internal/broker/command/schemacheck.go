package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/broker/schema"
)

type channelCapacity struct {
	Channel string `json:"channel,omitempty"`
	Reply   bool   `json:"reply,omitempty"`
	schema.Capacity
}

func newSchemaCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Compile a schema, and say how many bits a valid message can carry and where",
		Long: "Compile a schema, and say how many bits a valid message can carry and where.\n" +
			"Without a file, do so for each channel of the config. With --max-bits, exit 1 if a message " +
			"can carry more.",
		Example: "  airlock-broker schema check refund.proto --message shop.Refund\n  airlock-broker schema check " +
			"--config broker.toml --max-bits 64",
		Args: takes(0, 1),
	}
	config, message := configFlag(cmd), messageFlag(cmd)
	maxBits := cmd.Flags().Float64("max-bits", 0, "exit 1 if a message can carry more than `N` bits")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && cmd.Flags().Changed("config") || len(args) == 0 && *message != "" {
			return withUsageHint(cmd, errors.New("give either a schema's file, with --message if need be, or --config"))
		}
		if usable := *maxBits >= 0; !usable { // NaN too, which nothing would be over
			return withUsageHint(cmd, errors.New("--max-bits must be a number from 0 up"))
		}
		capacities, err := capacitiesOf(cmd.Context(), args, *message, *config)
		if err != nil {
			return err
		}
		var verdict error
		for _, c := range capacities {
			if err := show(cmd, c, capacityTable(c)); err != nil {
				return err
			}
			if cmd.Flags().Changed("max-bits") && c.Bits > *maxBits {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s can carry more than %v bits\n", c.Message, *maxBits)
				verdict = errVerdict
			}
		}
		return verdict
	}
	return cmd
}

func messageFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("message", "", "the message type's full `NAME`, if the file has several")
}

func loadSchema(ctx context.Context, path, message string) (schema.Schema, error) {
	return schema.Load(ctx, schema.Source{Path: path, Message: message, Caps: schema.DefaultCaps()})
}

func capacitiesOf(ctx context.Context, files []string, message, configPath string) ([]channelCapacity, error) {
	if len(files) == 1 {
		s, err := loadSchema(ctx, files[0], message)
		if err != nil {
			return nil, err
		}
		return []channelCapacity{{Capacity: s.Capacity()}}, nil
	}
	config, err := broker.LoadConfig(configPath)
	if err != nil {
		return nil, err
	}
	var capacities []channelCapacity
	for _, name := range slices.Sorted(maps.Keys(config.Channels)) {
		channel := config.Channels[name]
		for i, source := range []schema.Source{channel.Source(), channel.ReplySource()} {
			if source.Path == "" {
				continue
			}
			s, err := schema.Load(ctx, source)
			if err != nil {
				return nil, fmt.Errorf("channel %q: %w", name, err)
			}
			capacity := s.Capacity()
			if channel.Traceparent {
				capacity.Bits += broker.TraceBits
				capacity.Fields = append(capacity.Fields,
					schema.FieldCapacity{Field: "traceparent", Type: "header", Bits: broker.TraceBits})
			}
			capacities = append(capacities, channelCapacity{name, i > 0, capacity})
		}
	}
	return capacities, nil
}

func capacityTable(c channelCapacity) string {
	var text strings.Builder
	if c.Reply {
		text.WriteString("reply on ")
	}
	if c.Channel != "" {
		text.WriteString(c.Channel + ": ")
	}
	fmt.Fprintf(&text, "%s can carry at most %.1f bits\n", c.Message, c.Bits)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, field := range c.Fields {
		note := ""
		if field.Unbounded {
			note = "  (only max_bytes limits it)"
		}
		fmt.Fprintf(table, "  %s\t%s\t%9.1f bits%s\n", field.Field, field.Type, field.Bits, note)
	}
	table.Flush()
	return text.String()
}
