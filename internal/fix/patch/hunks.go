package patch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// An imageLine is a line of a file that is being patched.
type imageLine struct {
	text    string
	patched bool // no later hunk may match it
}

// content returns what a file holds after its change.
func (a *applier) content(diff *gitdiff.File, old []byte) ([]byte, error) {
	if diff.IsBinary {
		var out boundedBuffer
		err := gitdiff.Apply(&out, bytes.NewReader(old), diff)
		return out.data, err
	}
	var image []imageLine
	for line := range strings.Lines(string(old)) {
		image = append(image, imageLine{text: line})
	}
	for _, hunk := range diff.TextFragments {
		var before, after []imageLine
		for _, line := range hunk.Lines {
			if line.Old() {
				before = append(before, imageLine{text: line.Line})
			}
			if line.New() {
				after = append(after, imageLine{line.Line, true})
			}
		}
		at := a.place(image, before, hunk)
		if a.steps += len(image); a.steps > maxSteps {
			return nil, errors.New("its hunks take too long to place")
		}
		if at < 0 && len(after) > 0 && a.place(image, after, hunk) >= 0 {
			return nil, fmt.Errorf("the hunk for line %d does not match, since the project has it already; "+
				"judge it in the unpatched project", hunk.OldPosition)
		}
		if at < 0 {
			return nil, fmt.Errorf("the hunk for line %d does not match%s", hunk.OldPosition,
				mismatchHint(hunk, image, before))
		}
		image = slices.Replace(image, at, at+len(before), after...)
	}
	var out []byte
	for _, line := range image {
		out = append(out, line.text...)
	}
	return out, nil
}

// place finds a hunk where git apply would, or returns -1. A hunk for the first
// line, or without context at its end, is tied to that end of the file; any
// other goes to the match nearest its new position, the later of two.
func (a *applier) place(image, before []imageLine, hunk *gitdiff.TextFragment) int {
	last := len(image) - len(before)
	fits := func(at int) bool {
		if at < 0 || at > last || hunk.OldPosition <= 1 && at != 0 || hunk.TrailingContext == 0 && at != last {
			return false
		}
		for i, line := range before {
			if a.steps++; image[at+i] != line {
				return false
			}
		}
		return true
	}
	start := int(min(max(hunk.NewPosition-1, 0), int64(len(image))))
	for distance := 0; distance <= len(image) && a.steps <= maxSteps; distance++ {
		for _, at := range [...]int{start + distance, start - distance} {
			if fits(at) {
				return at
			}
		}
	}
	return -1
}

func mismatchHint(hunk *gitdiff.TextFragment, image, before []imageLine) string {
	isCRLF := func(lines []imageLine) bool { return len(lines) > 0 && strings.HasSuffix(lines[0].text, "\r\n") }
	switch {
	case isCRLF(image) && !isCRLF(before):
		return ": the file has CRLF line ends and the patch has lost them; make it again with git diff --output"
	case isCRLF(before) && !isCRLF(image):
		return ": the patch has CRLF line ends and the file does not"
	case hunk.LeadingContext == 0 && hunk.TrailingContext == 0:
		return ": it has no lines of context, which git apply needs too; make it again without -U0"
	}
	return ""
}

type boundedBuffer struct{ data []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxFileSize {
		return 0, errTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
