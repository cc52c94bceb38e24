package inside

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/vm/talk"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// pour copies until either side ends. The wrappers rule out splice, which
// holds a pipe's lock while it waits.
func pour(to io.Writer, from io.Reader) error {
	_, err := io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
	return err
}

// start gives the command a pipe for each stream that is one, and its cgroup.
func (r *relay) start(frame wire.Frame) error {
	var start wire.Start
	if err := frame.Decode(&start); err != nil {
		return err
	}
	var files []int
	for i, stream := range start.Streams {
		if stream != wire.Pipe {
			continue
		}
		if i == talk.Stderr && r.pipes.Merged {
			files = append(files, files[len(files)-1])
			continue
		}
		end, err := r.pipe(i)
		if err != nil {
			return err
		}
		defer end.Close()
		files = append(files, int(end.Fd())) // which also makes it blocking
	}
	joins, _ := r.group.Joins()
	for _, join := range joins {
		files = append(files, int(join.Fd()))
	}
	_ = r.guest.Send(wire.KindStart, &start, files...) // if the guest has gone, follow says why
	return nil
}

// pipe relays one of the standard streams, and returns the command's end.
func (r *relay) pipe(number int) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// The command may reopen it as /dev/stdout.
	err = reader.Chown(r.boot.UID, r.boot.GID)
	stream := r.streams[number]
	if number == talk.Stdin {
		go func() { _ = errors.Join(pour(writer, stream), writer.Close(), stream.Close()) }() // each end hears of it
		return reader, err
	}
	r.outputs.Go(func() { _ = errors.Join(pour(stream, reader), reader.Close(), stream.Close()) })
	return writer, err
}

func (r *relay) takeTerminal(fd int) error {
	mode, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return err
	}
	mode.Iflag |= unix.IUTF8
	if r.pipes.Cooked {
		mode.Lflag &^= unix.ECHO
		mode.Oflag &^= unix.OPOST
	}
	if err := errors.Join(unix.IoctlSetTermios(fd, unix.TCSETS, mode), unix.SetNonblock(fd, true)); err != nil {
		return err
	}
	master, stream := os.NewFile(uintptr(fd), "pseudo-terminal"), r.streams[talk.Terminal]
	r.terminal <- master
	go func() { _ = pour(master, stream) }() // it ends with the terminal
	r.outputs.Go(func() { _ = errors.Join(pour(stream, master), stream.Close()) })
	return nil
}

func (r *relay) resize(frame wire.Frame) error {
	var size talk.Size
	if err := frame.Decode(&size); err != nil {
		return err
	}
	master := <-r.terminal
	r.terminal <- master
	_ = stdio.Master{File: master}.Resize(size.Rows, size.Columns) // it fails once the sandbox has ended
	return nil
}
