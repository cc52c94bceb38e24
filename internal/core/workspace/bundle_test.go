package workspace

import (
	"bytes"
	"io"
	"strings"
	"testing"
)

func FuzzBundle(f *testing.F) {
	const pack = "PACK\x00\x00\x00\x02\x00\x00\x00\x07rest"
	f.Add([]byte("# v2 git bundle\n\n" + pack))
	f.Add([]byte("# v2 git bundle\n-" + strings.Repeat("a", 4095) + "\n\n" + pack)) // a subject that just fills the reader's buffer
	f.Fuzz(func(t *testing.T, bundle []byte) {
		_, want, _ := bytes.Cut(append([]byte("\n"), bundle...), []byte("\n\n"))
		r, _, err := packOf(bytes.NewReader(bundle))
		if isPack := len(want) >= 12 && bytes.HasPrefix(want, []byte("PACK")); isPack != (err == nil) {
			t.Fatalf("before %q: %v", want, err)
		}
		if err == nil {
			if got, _ := io.ReadAll(r); !bytes.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
