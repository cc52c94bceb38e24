package command

import (
	_ "embed" // for the example
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/broker"
)

const configName = "broker.toml"

var (
	//go:embed example/broker.toml
	exampleConfig string

	//go:embed example/refund.proto
	exampleSchema string
)

const nextSteps = `
In that folder, start it:
  airlock-broker serve --config broker.toml
Send as the reader:
  curl -H "Authorization: Bearer $(cat reader.token)" -d '{"order_id": "ORD-123456", "cents": 500, "reason": "LATE"}' http://127.0.0.1:7400/v1/channels/refunds/messages
Receive as the payer:
  curl -H "Authorization: Bearer $(cat payer.token)" 'http://127.0.0.1:7400/v1/channels/refunds/messages?wait=5s'
`

func newInit() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a working example: a config, a schema and new tokens",
		Example: "  airlock-broker init shop",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			written, err := writeExample(dir)
			if err != nil {
				return err
			}
			if err := show(cmd, map[string]any{"files": written}, strings.Join(written, "\n")+"\n"); err != nil ||
				wantsJSON(cmd) {
				return err
			}
			fmt.Fprint(cmd.ErrOrStderr(), nextSteps)
			return nil
		},
	}
}

// writeExample writes all of the example's files or, if one exists, none.
func writeExample(dir string) (written []string, err error) {
	files := map[string]string{configName: exampleConfig, "refund.proto": exampleSchema}
	for _, agent := range []string{"reader", "payer", "operator"} {
		token := randomToken()
		files[agent+".token"] = token + "\n"
		files[configName] = strings.Replace(files[configName], "{"+agent+"}", broker.TokenDigest(token), 1)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if filepath.Ext(name) == ".token" {
			mode = 0o600
		}
		if err := create(path, files[name], mode); err != nil {
			for _, ours := range written {
				err = errors.Join(err, os.Remove(ours))
			}
			return nil, hint.Wrap(err, "name a new folder: airlock-broker init DIR")
		}
		written = append(written, path)
	}
	return written, nil
}

// create writes a file that does not exist yet.
func create(path, content string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
