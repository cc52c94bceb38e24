package kit

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

var errUnknownPacking = errors.New("it is packed in an unknown way")

// packings lists how distributions compress kernels and modules. The programs
// are the system's: setup runs once, and libraries would slow every start.
var packings = []struct {
	magic string
	argv  []string
}{
	{"\x1f\x8b", nil},
	{"\xfd7zXZ\x00", []string{"xz", "-dc"}},
	{"\x28\xb5\x2f\xfd", []string{"zstd", "-dc"}},
	{"\x02\x21\x4c\x18", []string{"lz4", "-dc"}},
}

// unpack decompresses data, which has nothing after its end.
func unpack(ctx context.Context, data []byte) ([]byte, error) {
	for _, p := range packings {
		if !bytes.HasPrefix(data, []byte(p.magic)) {
			continue
		}
		if p.argv == nil {
			reader, err := gzip.NewReader(bytes.NewReader(data))
			if err != nil {
				return nil, err
			}
			reader.Multistream(false)
			return readAll(reader)
		}
		var unpacked []byte
		cmd := exec.CommandContext(ctx, p.argv[0], p.argv[1:]...)
		cmd.Stdin = bytes.NewReader(data)
		err := consume(cmd, func(out io.Reader) (err error) {
			unpacked, err = readAll(out)
			return err
		})
		return unpacked, err
	}
	return nil, errUnknownPacking
}

// consume runs a program and hands its output to use.
func consume(cmd *exec.Cmd, use func(io.Reader) error) error {
	var said strings.Builder
	cmd.Stderr, cmd.Env = &said, append(os.Environ(), "LC_ALL=C")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return hint.Wrap(err, "install %s", cmd.Args[0])
	}
	useErr := use(out)
	if useErr == nil {
		_, useErr = io.Copy(io.Discard, out)
	}
	out.Close() // which ends a program that has more to say
	if err := cmd.Wait(); err != nil && (useErr == nil || said.Len() > 0) {
		return fmt.Errorf("%s failed (%w): %s", cmd.Args[0], err, strings.Join(strings.Fields(said.String()), " "))
	}
	return useErr
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("a file is larger than %d MiB", maxFile>>20)
	}
	return data, err
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return nil, fmt.Errorf("%q is no file of at most %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}
