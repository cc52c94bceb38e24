package client

import (
	"bufio"
	"context"
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

var changeKinds = map[byte]sandbox.ChangeKind{
	wire.ChangeBegin: sandbox.WatchBegun, wire.ChangeCreate: sandbox.Created, wire.ChangeWrite: sandbox.Written,
	wire.ChangeRemove: sandbox.Removed, wire.ChangeRename: sandbox.Renamed, wire.ChangeChmod: sandbox.Chmodded,
}

// Watch implements [sandbox.FileSystem].
func (c *Client) Watch(ctx context.Context, name string, recursive bool, changed func(sandbox.Change)) error {
	op := wire.FileOp{Op: wire.OpWatch, Path: name}
	if recursive {
		op.Op = wire.OpWatchTree
	}
	err := c.fileOp(ctx, "watch", op, func(p Pipe) error {
		for changes := bufio.NewReaderSize(p, 2*maxPath); ; {
			change, err := changes.ReadSlice(0)
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			case changeKinds[change[0]] == "":
				return wire.ErrMalformed
			}
			changed(sandbox.Change{Kind: changeKinds[change[0]], Name: string(change[1 : len(change)-1])})
		}
	})
	switch {
	case errors.Is(err, unix.EOVERFLOW):
		return hint.New("files changed faster than the changes were read, so some are lost", "watch a smaller folder")
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENOSPC):
		return hint.New("the kernel allows no more watches", "raise the settings under fs.inotify with sysctl")
	}
	return err
}
