package checks

import (
	"fmt"
	"strings"
)

// Expected is what a case must do. It never enters a sandbox.
type Expected struct {
	// A nil stream is not compared.
	Stdout *string `toml:"stdout,omitempty" json:"stdout"`
	Stderr *string `toml:"stderr,omitempty" json:"stderr"`
	Exit   int     `toml:"exit" json:"exit"`
}

// Compare returns how an outcome differs from e, or "" if it does not. Streams
// are compared byte for byte.
func (e Expected) Compare(exit int, stdout, stderr string) string {
	if exit != e.Exit {
		why := fmt.Sprintf("it exited with %d, not %d", exit, e.Exit)
		if said := strings.TrimSpace(stderr); said != "" {
			why += fmt.Sprintf(": %.200s", said[strings.LastIndexByte(said, '\n')+1:])
		}
		return why
	}
	if why := difference("stdout", e.Stdout, stdout); why != "" {
		return why
	}
	return difference("stderr", e.Stderr, stderr)
}

// Forgeable reports whether a program that does nothing would meet e.
func (e Expected) Forgeable() bool { return e.Compare(0, "", "") == "" }

func difference(stream string, expected *string, got string) string {
	if expected == nil || *expected == got {
		return ""
	}
	want := *expected
	if strings.TrimRight(want, "\r\n") == strings.TrimRight(got, "\r\n") {
		return fmt.Sprintf("%s differs only in its final line end: it is %q, not %q", stream, tail(got), tail(want))
	}
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	start := max(strings.LastIndexByte(want[:same], '\n')+1, same-40)
	return fmt.Sprintf("%s differs in line %d: it is %.80q, not %.80q", stream, 1+strings.Count(want[:same], "\n"),
		got[start:], want[start:])
}

func tail(text string) string { return text[max(0, len(text)-40):] }
