package stdio

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const endOfText = 0x04 // Ctrl-D

// relayKeys copies from the terminal until stop is called, and reads nothing
// after that: the next keys are the user's shell's.
func relayKeys(to io.Writer, terminal int) (stop func()) {
	woken, wake, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	go func() {
		defer woken.Close()
		waiting := []unix.PollFd{
			{Fd: int32(woken.Fd()), Events: unix.POLLIN}, {Fd: int32(terminal), Events: unix.POLLIN},
		}
		keys := make([]byte, 4096)
		for {
			_, err := unix.Poll(waiting, -1)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			if err != nil || waiting[0].Revents != 0 || waiting[1].Revents&^unix.POLLIN != 0 {
				return
			}
			n, err := unix.Read(terminal, keys)
			if err != nil {
				return
			}
			if n == 0 { // outside raw mode, this is how Ctrl-D arrives
				keys[0], n = endOfText, 1
			}
			if _, err := to.Write(keys[:n]); err != nil {
				return
			}
		}
	}()
	return func() { wake.Close() }
}

// discardAnswers reads and drops input until the terminal has been quiet for
// answerTime, or for ten times that at most.
func discardAnswers(terminal int) {
	saved, err := term.MakeRaw(terminal)
	if err != nil {
		return
	}
	defer func() { _ = term.Restore(terminal, saved) }() // it fails when the terminal is gone
	waiting := []unix.PollFd{{Fd: int32(terminal), Events: unix.POLLIN}}
	var junk [4096]byte
	for began := time.Now(); time.Since(began) < 10*answerTime; {
		ready, err := unix.Poll(waiting, int(answerTime.Milliseconds()))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if ready <= 0 {
			return
		}
		if n, _ := unix.Read(terminal, junk[:]); n <= 0 {
			return
		}
	}
}
