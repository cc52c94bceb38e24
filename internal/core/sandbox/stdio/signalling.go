package stdio

import (
	"bytes"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// Signalling is a [PTY] of this kernel whose jobs run on another, which this
// one cannot signal. Signal is told what the foreground job should get.
type Signalling struct {
	Master
	Signal func(unix.Signal)
}

func (s Signalling) Write(keys []byte) (int, error) {
	var mode *unix.Termios
	if err := control(s.File, func(fd int) (err error) {
		mode, err = unix.IoctlGetTermios(fd, getTermios)
		return err
	}); err != nil {
		return 0, err
	}
	n, err := s.Master.Write(keys)
	for _, k := range wire.SignalKeys {
		if key := mode.Cc[k.Index]; mode.Lflag&unix.ISIG != 0 && key != 0 && bytes.IndexByte(keys[:n], key) >= 0 {
			s.Signal(k.Signal)
		}
	}
	return n, err
}

// Resize implements [PTY].
func (s Signalling) Resize(rows, columns uint16) error {
	defer s.Signal(unix.SIGWINCH)
	return s.Master.Resize(rows, columns)
}
