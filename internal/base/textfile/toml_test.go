package textfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func repeated(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestTooManyKeysAreRefusedBeforeTheDecoderSeesThem(t *testing.T) {
	for name, text := range map[string]string{
		"keys":          "[open]\n" + repeated("k%d = 1\n", MaxTOMLKeys),
		"tables":        repeated("[open.t%d]\n", MaxTOMLKeys),
		"inline":        "open = {" + repeated("k%d = 1,", MaxTOMLKeys) + "}",
		"dotted":        "open" + repeated(".k%d", MaxTOMLKeys) + " = 1",
		"keys by array": "[open]\n" + repeated("k%d = 1\n", MaxTOMLKeys-10) + strings.Repeat("[[case]]\n", 50_000),
	} {
		if err := DecodeTOML("f", []byte(text), new(document)); !errors.Is(err, errTooManyKeys) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	var into document
	long := "[open]\n" + repeated("k%d = 1\n", 50) + repeated("[[case]]\nmax_disk = %d\n[case.env]\nA = 'b'\n", 3*MaxTOMLKeys)
	if err := DecodeTOML("f", []byte(long), &into); err != nil || len(into.Case) != 3*MaxTOMLKeys {
		t.Errorf("a long array of tables: %d elements, %v", len(into.Case), err)
	}
}

func TestTheFirstUnknownKeyIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		repeated("k%d = 1\n", 80_000):              `f:1:1: unknown key "k0"`,
		repeated("[[case]]\nk%d = 1\n", 80_000):    `f:2:1: unknown key "case.k0"`,
		"[net]\rmax_disk = 1\r\rnope = 1\r":        `f:4:1: unknown key "net.nope"`,
		"case = [{max_disk = 1}, {nope.deep = 1}]": `f:1:26: unknown key "case.nope.deep"`,
		"[net.limits]": `f:1:2: unknown key "net.limits"`,
		`"" = 1`:       `f:1:1: unknown key ""`,
	} {
		if err := DecodeTOML("f", []byte(text), new(document)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}
