package image

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
)

// A zstdStream is the output of the system's zstd. Few images need it, and the
// library for it would add a quarter of a millisecond to every start of Airlock.
type zstdStream struct {
	io.ReadCloser
	cmd  *exec.Cmd
	wait func() error
}

func startZstd(compressed io.Reader) (io.ReadCloser, error) {
	cmd := exec.Command("zstd", "--decompress", "--stdout", "--memory="+maxWindow)
	cmd.Stdin, cmd.Env = compressed, []string{}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("it is compressed with zstd: %w", err),
			"install that, as in: sudo apt install zstd")
	}
	return zstdStream{output, cmd, sync.OnceValue(cmd.Wait)}, nil
}

func (z zstdStream) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	if err == nil {
		return n, nil
	}
	// Waiting closes the pipe, so a read after the end fails in another way.
	err = z.wait()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return n, fmt.Errorf("zstd cannot decompress it: %w", err)
	}
	if err == nil {
		err = io.EOF
	}
	return n, err
}

// Close returns once the compressed stream is no longer being read.
func (z zstdStream) Close() error {
	_ = z.cmd.Process.Kill() // as a rule it has ended
	_ = z.wait()             // Read has reported what matters
	return nil
}
