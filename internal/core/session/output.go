package session

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// maxSaid is how much of a command's output explains its failure.
const maxSaid = 1000

// Output is what came of a command. Its text is hostile.
type Output struct {
	sandbox.Result
	// A stream whose middle is missing says so, and is longer than was asked for.
	Stdout, Stderr string

	// Limits are those that it ran under.
	Limits sandbox.Limits
}

// Stopped says which limit the command ran into, or returns "".
func (o Output) Stopped() string {
	if o.Hit == "" {
		return ""
	}
	return o.Limits.Explain(o.Hit)
}

// Failure says how the command failed, with the last of its output, or returns "".
func (o Output) Failure() string {
	if o.Hit != "" || o.ExitCode == 0 {
		return o.Stopped()
	}
	said := strings.TrimSpace(o.Stdout + "\n" + o.Stderr)
	return fmt.Sprintf("exited with %d: %s", o.ExitCode, said[max(0, len(said)-maxSaid):])
}

// An ExecFunc is [Session.Exec], [Session.Run] or the like.
type ExecFunc func(context.Context, sandbox.Command) (sandbox.Result, error)

// Capture runs a command under limits, and keeps so many bytes of each stream
// that has no writer: half from its start and half from its end.
func Capture(ctx context.Context, exec ExecFunc, cmd sandbox.Command, limits sandbox.Limits, keep int) (Output, error) {
	stdout, stderr := capped.Ends(keep), capped.Ends(keep)
	if cmd.Stdout == nil {
		cmd.Stdout = stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = stderr
	}
	limits.Timeout = cmp.Or(cmd.Timeout, limits.Timeout)
	result, err := exec(ctx, cmd)
	return Output{Result: result, Stdout: stdout.String(), Stderr: stderr.String(), Limits: limits}, err
}
