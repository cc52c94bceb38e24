package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// ReadFile implements [sandbox.FileSystem].
func (c *Client) ReadFile(ctx context.Context, name string, w io.Writer) error {
	op := wire.FileOp{Op: wire.OpRead, Path: name}
	return c.fileOp(ctx, "read", op, func(p Pipe) error { return stdio.Copy(w, p) })
}

// WriteFile implements [sandbox.FileSystem].
func (c *Client) WriteFile(ctx context.Context, name string, mode fs.FileMode, r io.Reader) error {
	op := wire.FileOp{Op: wire.OpWrite, Path: name, Mode: permissions(mode)}
	return c.fileOp(ctx, "write", op, func(p Pipe) error { return stdio.Copy(p, r) })
}

// WriteFiles implements [sandbox.FileSystem].
func (c *Client) WriteFiles(ctx context.Context, files []sandbox.File) error {
	var sendErr error
	err := c.begin(func() { sendErr, files = c.sendFiles(files), nil })
	for _, file := range files {
		if err == nil {
			err = c.WriteFile(ctx, file.Path, file.Mode, bytes.NewReader(file.Data))
		}
	}
	return cmp.Or(err, sendErr)
}

func (c *Client) sendFiles(files []sandbox.File) error {
	for _, file := range files {
		for offset := 0; offset == 0 || offset < len(file.Data); offset += filePiece {
			piece := &wire.File{Path: file.Path, Mode: permissions(file.Mode), Offset: int64(offset)}
			piece.Data = file.Data[offset:min(offset+filePiece, len(file.Data))]
			if err := c.send(wire.KindFile, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// Remove implements [sandbox.FileSystem].
func (c *Client) Remove(ctx context.Context, name string) error {
	return c.change(ctx, "remove", wire.FileOp{Op: wire.OpRemove, Path: name})
}

// Mkdir implements [sandbox.FileSystem].
func (c *Client) Mkdir(ctx context.Context, name string, mode fs.FileMode) error {
	return c.change(ctx, "mkdir", wire.FileOp{Op: wire.OpMkdir, Path: name, Mode: uint32(mode.Perm())})
}

// Symlink implements [sandbox.FileSystem].
func (c *Client) Symlink(ctx context.Context, target, name string) error {
	return c.change(ctx, "symlink", wire.FileOp{Op: wire.OpSymlink, Path: name, Other: target})
}

// Rename implements [sandbox.FileSystem].
func (c *Client) Rename(ctx context.Context, from, to string) error {
	return c.change(ctx, "rename", wire.FileOp{Op: wire.OpRename, Path: from, Other: to})
}

// Chmod implements [sandbox.FileSystem].
func (c *Client) Chmod(ctx context.Context, name string, mode fs.FileMode) error {
	return c.change(ctx, "chmod", wire.FileOp{Op: wire.OpChmod, Path: name, Mode: uint32(mode.Perm())})
}

// SetXattrs implements [sandbox.FileSystem].
func (c *Client) SetXattrs(ctx context.Context, name, prefix string, xattrs map[string]string) error {
	op := wire.FileOp{Op: wire.OpSetXattrs, Path: name, Other: prefix}
	for name, value := range xattrs {
		op.Xattrs = append(op.Xattrs, wire.Xattr{Name: name, Value: value})
	}
	return c.change(ctx, "set the attributes of", op)
}

func (c *Client) change(ctx context.Context, verb string, op wire.FileOp) error {
	op.Path = cmp.Or(strings.TrimRight(op.Path, "/"), op.Path)
	return c.fileOp(ctx, verb, op, func(Pipe) error { return nil })
}

// Stat implements [sandbox.FileSystem].
func (c *Client) Stat(ctx context.Context, name string) (sandbox.FileInfo, error) {
	return c.stat(ctx, wire.FileOp{Op: wire.OpStat, Path: name})
}

// Lstat implements [sandbox.FileSystem].
func (c *Client) Lstat(ctx context.Context, name string) (sandbox.FileInfo, error) {
	return c.stat(ctx, wire.FileOp{Op: wire.OpLstat, Path: name})
}

func (c *Client) stat(ctx context.Context, op wire.FileOp) (sandbox.FileInfo, error) {
	infos, err := c.describe(ctx, "stat", op)
	if err != nil || len(infos) != 1 {
		return sandbox.FileInfo{}, cmp.Or(err, wire.ErrMalformed)
	}
	return infos[0], nil
}

// ReadDir implements [sandbox.FileSystem].
func (c *Client) ReadDir(ctx context.Context, name string) ([]sandbox.FileInfo, error) {
	infos, err := c.describe(ctx, "list", wire.FileOp{Op: wire.OpList, Path: name})
	slices.SortFunc(infos, func(a, b sandbox.FileInfo) int { return strings.Compare(a.Name, b.Name) })
	return infos, err
}

func (c *Client) describe(ctx context.Context, verb string, op wire.FileOp) (infos []sandbox.FileInfo, err error) {
	var listing bytes.Buffer
	err = c.fileOp(ctx, verb, op, func(p Pipe) error {
		if n, err := listing.ReadFrom(io.LimitReader(p, maxListing)); n < maxListing {
			return err
		}
		return fmt.Errorf("its entries take more than %s", sandbox.Size(maxListing))
	})
	for rest := listing.Bytes(); err == nil && len(rest) > 0; {
		var info wire.FileInfo
		rest, err = wire.Decode(rest, &info)
		infos = append(infos, fileInfo(info))
	}
	if err != nil {
		return nil, err
	}
	return infos, nil
}

func fileInfo(sent wire.FileInfo) sandbox.FileInfo {
	info := sandbox.FileInfo{
		Name: sent.Name, Link: sent.Link, Size: sent.Size, ModTime: time.Unix(0, sent.Nanos),
		Mode: fs.FileMode(sent.Mode).Perm() | fileTypes[sent.Mode&unix.S_IFMT], Own: sent.Own,
	}
	if len(sent.Xattrs) > 0 {
		info.Xattrs = map[string]string{}
	}
	for _, xattr := range sent.Xattrs {
		info.Xattrs[xattr.Name] = xattr.Value
	}
	return info
}

var fileTypes = map[uint32]fs.FileMode{
	unix.S_IFDIR: fs.ModeDir, unix.S_IFLNK: fs.ModeSymlink, unix.S_IFIFO: fs.ModeNamedPipe,
	unix.S_IFSOCK: fs.ModeSocket,
	unix.S_IFBLK:  fs.ModeDevice, unix.S_IFCHR: fs.ModeDevice | fs.ModeCharDevice,
}

func permissions(mode fs.FileMode) uint32 { return uint32(cmp.Or(mode.Perm(), 0o644)) }

// fileOp makes a request, and has transfer serve its pipe.
func (c *Client) fileOp(ctx context.Context, verb string, op wire.FileOp, transfer func(Pipe) error) (err error) {
	defer func() {
		if err != nil {
			err = &fs.PathError{Op: verb, Path: op.Path, Err: err}
		}
	}()
	if !path.IsAbs(op.Path) || max(len(op.Path), len(op.Other)) > maxPath {
		return errors.New("a path inside a sandbox is absolute, and has at most 4,095 bytes")
	}
	if err := cmp.Or(ctx.Err(), c.begin(nil)); err != nil {
		return err
	}
	pipe, err := c.Conn.NewPipe(op.Op == wire.OpWrite)
	if err != nil {
		return err
	}
	r := c.newRequest(nil)
	op.Ref = r.Ref
	if err := c.send(wire.KindFileOp, &op, pipe); err != nil {
		return errors.Join(err, pipe.Close())
	}
	stop := context.AfterFunc(ctx, func() { pipe.Close() })
	transferErr := transfer(pipe)
	stop()
	pipe.Close()
	done, err := c.await(ctx, r)
	refusal := unix.Errno(done.Failure.Errno)
	switch {
	case err != nil, ctx.Err() != nil:
		return cmp.Or(ctx.Err(), err)
	case done.Failure.Step == "", refusal == unix.EPIPE && transferErr != nil:
		return transferErr
	}
	return refusal
}
