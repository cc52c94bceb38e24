// Package gitwire reads as much of git's HTTP protocol as it takes to say what a
// push would do: its commands, and the commits and trees in its pack. It asks the
// server for the rest. See gitprotocol-pack(5) and gitformat-pack(5).
//
// A push comes from a sandbox, so no git program is run on it, and an object is
// known only by the hash of its content.
package gitwire

import (
	"errors"
	"fmt"
	"io"
	"strconv"
)

const (
	flush = "0000"
	// maxPayload is the most that one pkt-line holds.
	maxPayload = 65516

	dataBand, messageBand, errorBand = 1, 2, 3
)

// readLine returns the payload of one pkt-line, which is nil for a flush.
func readLine(r io.Reader) ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(string(head[:]), 16, 16)
	switch {
	case err == nil && size == 0:
		return nil, nil
	case err != nil || size <= 4 || size-4 > maxPayload:
		return nil, fmt.Errorf("%q does not start a line of git's protocol", head)
	}
	payload := make([]byte, size-4)
	_, err = io.ReadFull(r, payload)
	return payload, err
}

func line(payload string) string { return fmt.Sprintf("%04x%s", len(payload)+4, payload) }

// A packStream yields the pack in a server's answer, without the talk around it.
type packStream struct {
	answer io.Reader
	rest   []byte
}

func (s *packStream) Read(p []byte) (int, error) {
	for len(s.rest) == 0 {
		switch payload, err := readLine(s.answer); {
		case err != nil:
			return 0, err
		case len(payload) == 0:
		case payload[0] == dataBand:
			s.rest = payload[1:]
		case payload[0] == errorBand || payload[0] == 'E': // as in ERR
			return 0, errors.New("the server does not have it")
		}
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}
