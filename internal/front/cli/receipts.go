package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
)

func init() { register("receipts", groupLedger, newReceipts) }

// receiptsShown is how many receipts a table has unless told otherwise.
const receiptsShown = 50

func newReceipts() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "receipts",
		Short: "List the receipts, or export them with --json",
		Long: "List the newest receipts, oldest first. With --json, print every whole signed receipt,\n" +
			"one a line: that is the export that airlock verify-chain checks.",
		Example: "  airlock receipts --kind exec --last 10\n  airlock receipts --json > receipts.jsonl",
		Args:    cobra.NoArgs,
	}
	var query ledger.Query
	cmd.Flags().StringVar(&query.Kind, "kind", "", "only receipts of this `KIND`, such as run or exec")
	cmd.Flags().StringVar(&query.Decision, "decision", "", "only receipts with this `DECISION`")
	cmd.Flags().StringVar(&query.Text, "search", "", "only receipts that contain `TEXT`, such as a digest")
	cmd.Flags().IntVarP(&query.Limit, "last", "n", 0,
		"only the newest `N`; 0 means all (default: 50, or all with --json)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if query.Limit < 0 {
			return hint.New("--last cannot be negative", "--last 0 lists every receipt")
		}
		l, err := ledger.OpenUser()
		if err != nil {
			return err
		}
		if wantsJSON(cmd) && query == (ledger.Query{}) {
			return l.Export(cmd.OutOrStdout())
		}
		if !wantsJSON(cmd) && !cmd.Flags().Changed("last") {
			query.Limit = receiptsShown
		}
		return listReceipts(cmd, l, query)
	}
	return cmd
}

func listReceipts(cmd *cobra.Command, l *ledger.Ledger, query ledger.Query) error {
	receipts, more, err := newestReceipts(cmd.Context(), l, query)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	switch {
	case wantsJSON(cmd):
		for _, r := range receipts {
			fmt.Fprintf(out, "%s\n", r.Line())
		}
	case len(receipts) == 0:
		fmt.Fprintln(cmd.ErrOrStderr(), "no receipts to list; each run, apply, exec and audit leaves one")
	default:
		printReceiptTable(out, receipts)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if more && !cmd.Flags().Changed("last") {
		fmt.Fprintf(cmd.ErrOrStderr(), "these are the newest %d; --last 0 lists all\n", len(receipts))
	}
	if !wantsJSON(cmd) {
		noteWitnessed(cmd)
	}
	return nil
}

// newestReceipts returns the newest query.Limit matches, or all if that is 0,
// oldest first, and whether older ones match too.
func newestReceipts(
	ctx context.Context, l *ledger.Ledger, query ledger.Query,
) (receipts []ledger.Receipt, more bool, err error) {
	wanted := query.Limit
	for {
		if wanted > 0 {
			query.Limit = wanted - len(receipts)
		}
		page, err := l.Search(ctx, query)
		if err != nil {
			return nil, false, err
		}
		receipts, query.Before = append(receipts, page.Receipts...), page.Next
		if page.Next == 0 || len(receipts) == wanted {
			slices.Reverse(receipts)
			return receipts, page.Next > 0, nil
		}
	}
}

func printReceiptTable(w io.Writer, receipts []ledger.Receipt) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "INDEX\tTIME\tKIND\tDECISION\tSUBJECT")
	for _, r := range receipts {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\n", r.Index, r.Time.Local().Format(time.DateTime),
			visible.Line(r.Kind), visible.Line(r.Decision), visible.Line(briefSubject(r.Subject())))
	}
	table.Flush()
}

// briefSubject shows enough of the first few digests to recognise them by.
func briefSubject(subject map[string]string) string {
	const shown = 3
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(subject)) {
		if len(parts) == shown {
			parts = append(parts, fmt.Sprintf("+%d", len(subject)-shown))
			break
		}
		parts = append(parts, fmt.Sprintf("%.24s=%.12s", name, strings.TrimPrefix(subject[name], "sha256:")))
	}
	return strings.Join(parts, " ")
}
