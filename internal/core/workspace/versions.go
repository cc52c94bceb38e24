package workspace

import (
	"fmt"
	"strings"
)

// Versions returns a file's text before and after the change. Both are empty
// for a folder, and if either is binary or very large; then isText is false.
func (c *Change) Versions() (before, after string, isText bool, err error) {
	if c.IsFolder() {
		return "", "", false, nil
	}
	text, err := c.text(*c.old)
	if err != nil {
		return "", "", false, fmt.Errorf("cannot read %q: %w", c.Path, err)
	}
	if text == nil {
		return "", "", false, nil
	}
	return strings.Join(text[0], ""), strings.Join(text[1], ""), true, nil
}
