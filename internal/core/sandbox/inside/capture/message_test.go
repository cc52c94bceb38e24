package capture

import (
	"bytes"
	"testing"
)

func FuzzDecode(f *testing.F) {
	f.Add(Message{Kind: Asked, ID: 1, By: Process{2, 3, 9}, From: Endpoint{[16]byte{4}, 5}, To: Endpoint{[16]byte{15: 6}, 7}, Data: []byte("8")}.Encode())
	f.Add([]byte{byte(Stopped)})
	f.Fuzz(func(t *testing.T, data []byte) {
		m, ok := Decode(data)
		if fits := headerSize <= len(data) && len(data) <= MaxMessage; ok != fits || ok && !bytes.Equal(m.Encode(), data) {
			t.Errorf("%x became %+v, %v", data, m, ok)
		}
	})
}
