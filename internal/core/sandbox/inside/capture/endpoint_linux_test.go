package capture

import (
	"encoding/binary"
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzSockaddr(f *testing.F) {
	f.Add(append(binary.NativeEndian.AppendUint16(nil, unix.AF_INET), 0, 80, 192, 0, 2, 1))
	f.Add(append(binary.NativeEndian.AppendUint16(nil, unix.AF_INET6), make([]byte, 22)...))
	f.Fuzz(func(t *testing.T, raw []byte) {
		e, ok := parseSockaddr(raw)
		if !ok {
			return
		}
		_, addr := e.sockaddr()
		if again, _ := endpointOf(addr); again != e || binary.NativeEndian.Uint16(raw) == unix.AF_INET && !e.is4() {
			t.Errorf("%x is %v, and then %v", raw, e, again)
		}
	})
}
