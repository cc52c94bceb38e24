// Package report reads a bug report. Whoever wrote it is untrusted.
package report

import (
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// Clean returns a report's text, the same however an editor saved it.
func Clean(data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", hint.Wrap(fmt.Errorf("the report is larger than the limit of %d KiB", MaxSize>>10),
			"cut long logs down to the part that shows the bug")
	}
	text := strings.TrimSpace(string(textfile.Clean(data)))
	switch {
	case text == "":
		return "", hint.New("the report is empty", "say what was done, what happened, and what should have")
	case strings.Contains(text, "\x00"):
		return "", hint.New("the report is not text", "save it as UTF-8")
	}
	return strings.ToValidUTF8(text, "\ufffd"), nil
}
