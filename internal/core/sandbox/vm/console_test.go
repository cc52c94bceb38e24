package vm

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzLastWords(f *testing.F) {
	f.Add([]byte("qemu-system-x: warning: a\r\nKernel panic - not syncing: \x1b[2J\r\n"), 1)
	f.Fuzz(func(t *testing.T, said []byte, code int) {
		var c console
		_, _ = c.Write(said)
		message, hint, _ := strings.Cut(c.cause(code).Error(), "\nhint: ")
		if strings.ContainsFunc(message+hint, unicode.IsControl) || len(message) > 8*maxQuoted {
			t.Errorf("%q is reported as %q", said, message)
		}
	})
}
