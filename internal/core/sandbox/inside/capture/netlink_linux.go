package capture

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// request builds a netlink message.
func request(kind, flags uint16, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	message := binary.NativeEndian.AppendUint32(nil, uint32(unix.SizeofNlMsghdr+len(body)))
	message = binary.NativeEndian.AppendUint16(message, kind)
	message = binary.NativeEndian.AppendUint16(message, flags|unix.NLM_F_REQUEST)
	message = append(message, make([]byte, 8)...) // no sequence number or port id
	return append(message, body...)
}

// attribute builds a netlink attribute, padded to four bytes.
func attribute(kind uint16, parts ...[]byte) []byte {
	value := slices.Concat(parts...)
	out := binary.NativeEndian.AppendUint16(nil, uint16(unix.SizeofNlAttr+len(value)))
	out = binary.NativeEndian.AppendUint16(out, kind)
	return append(append(out, value...), make([]byte, -len(value)&3)...)
}

func native32(n uint32) []byte { return binary.NativeEndian.AppendUint32(nil, n) }

func openNetlink(protocol int) (int, error) {
	return unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, protocol)
}

// exchange sends requests, gives each answer's body to each, and returns the
// first error among them. The kernel has dealt with a request by the time that
// it has been sent, and makes each part of a dump when the last is read, so an
// empty socket means that all has been said.
func exchange(socket int, each func(body []byte), requests ...[]byte) error {
	if err := unix.Sendto(socket, slices.Concat(requests...), 0,
		&unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	var failure error
	var buffer [8192]byte // no part of a dump is larger than the largest read so far, or than this
	for {
		n, _, err := unix.Recvfrom(socket, buffer[:], unix.MSG_DONTWAIT)
		if err == unix.EAGAIN {
			return failure
		}
		if err != nil {
			return err
		}
		for rest := buffer[:n]; len(rest) >= unix.SizeofNlMsghdr+4; {
			size, kind := int(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint16(rest[4:])
			if size < unix.SizeofNlMsghdr+4 || size > len(rest) {
				return unix.EBADMSG
			}
			body := rest[unix.SizeofNlMsghdr:size]
			if kind != unix.NLMSG_ERROR && kind != unix.NLMSG_DONE {
				each(body)
			} else if code := int32(binary.NativeEndian.Uint32(body)); code < 0 && failure == nil {
				failure = unix.Errno(-code)
			}
			rest = rest[min((size+3)&^3, len(rest)):]
		}
	}
}

func ignore([]byte) {}
