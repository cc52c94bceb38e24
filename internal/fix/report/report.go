// Package report reads a bug report. Whoever wrote it is untrusted.
package report

import (
	"errors"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
)

// Clean returns a report's text, the same however an editor saved it.
func Clean(data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", fmt.Errorf("the report is larger than the limit of %d KiB\nhint: cut long logs down to the part that shows the bug", MaxSize>>10)
	}
	text := strings.TrimSpace(string(textfile.Clean(data)))
	switch {
	case text == "":
		return "", errors.New("the report is empty\nhint: say what was done, what happened, and what should have")
	case strings.Contains(text, "\x00"):
		return "", errors.New("the report is not text\nhint: save it as UTF-8")
	}
	return strings.ToValidUTF8(text, "\ufffd"), nil
}
