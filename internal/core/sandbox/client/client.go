// Package client is the host's side of the conversation in package wire: it
// hands a guest its command, and follows that to the end. It trusts nothing
// that the guest says.
package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/uplink"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// ErrSilent is wrapped by the error for a guest that went without saying why.
var ErrSilent = errors.New("the sandbox's first process ended without a word")

// A Conn reaches a guest. [wire.Conn] is one.
type Conn interface {
	Send(kind wire.Kind, m wire.Message, files ...int) error
	Receive() (wire.Frame, error)
}

// A Client talks to one guest.
type Client struct {
	Conn Conn
	// Lost, if set, turns the end of Conn into an error, in place of [ErrSilent].
	Lost func(error) error
	// Kill ends a guest that does not obey, which ends Conn too.
	Kill func()
	// Explain turns the step that a guest failed at into an error.
	Explain func(step string, errno unix.Errno) error
	// Order is advanced for each batch of events that has been delivered.
	Order uplink.Order
}

// Check reports a command that no sandbox can run.
func Check(cmd sandbox.Command) error {
	switch {
	case len(cmd.Argv) == 0:
		return errors.New("there is no command to run")
	case slices.ContainsFunc(slices.Concat(cmd.Argv, cmd.Env), func(s string) bool { return strings.Contains(s, "\x00") }):
		return errors.New("a command's arguments and variables cannot hold a NUL byte")
	}
	return nil
}

// Ask sends a message and returns the answer, which must be of the wanted kind.
func (c *Client) Ask(kind wire.Kind, m wire.Message, wanted wire.Kind, files ...int) (wire.Frame, error) {
	if err := c.Tell(kind, m, files...); err != nil {
		return wire.Frame{}, err
	}
	frame, err := c.receive()
	if err == nil && frame.Kind != wanted {
		err = Unexpected(frame)
	}
	return frame, err
}

// Tell sends a message. If the guest is gone, the error says why it went.
func (c *Client) Tell(kind wire.Kind, m wire.Message, files ...int) error {
	err := c.Conn.Send(kind, m, files...)
	if errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		_, reason := c.receive()
		return cmp.Or(reason, err)
	}
	if err != nil {
		return fmt.Errorf("cannot hand the command to the sandbox: %w", err)
	}
	return nil
}

// receive returns the guest's next frame, and its failure as an error.
func (c *Client) receive() (wire.Frame, error) {
	frame, err := c.Conn.Receive()
	if frame.Kind != wire.KindTerminal || err != nil {
		dropFiles(&frame)
	}
	if err != nil && c.Lost != nil {
		return frame, c.Lost(err)
	}
	if err != nil {
		return frame, hint.Wrap(fmt.Errorf("%w: %w", ErrSilent, err), "airlock doctor checks this machine")
	}
	if frame.Kind != wire.KindFailure {
		return frame, nil
	}
	var failure wire.Failure
	if err := frame.Decode(&failure); err != nil {
		return frame, err
	}
	return frame, c.Explain(failure.Step, unix.Errno(failure.Errno))
}

// Unexpected disposes of a frame that was out of place, and returns the error for it.
func Unexpected(frame wire.Frame) error {
	dropFiles(&frame)
	return fmt.Errorf("the sandbox sent an unexpected message of kind %d", frame.Kind)
}

func dropFiles(frame *wire.Frame) {
	for _, fd := range frame.Files {
		unix.Close(fd)
	}
	frame.Files = nil
}
