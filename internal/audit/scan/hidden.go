package scan

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/prose"
)

// A reporter takes a finding at an offset in the text.
type reporter func(offset int, rule finding.Rule, severity finding.Severity, message string)

const (
	// longRun is the shortest run of invisible characters that can carry a
	// message. Emoji and scripts that need them use at most three in a row.
	longRun = 6
	// maxHiddenReports stops a file of nothing else from using up memory.
	maxHiddenReports = 1000

	firstTag, lastTag = 0xe0000, 0xe007f // they mirror ASCII, and models read them
	blackFlag         = "\U0001f3f4"     // followed by tags, it is the flag of a region
)

func isTag(r rune) bool { return r >= firstTag && r <= lastTag }

func isInvisible(r rune) bool {
	return r >= 0xad && unicode.In(r, unicode.Cf, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

func isReordering(r rune) bool { return r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069 }

func isRightToLeft(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana)
}

func isASCIILetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// findHiddenCharacters looks at each run of invisible characters. One that
// joins emoji or shapes a script is left alone.
func findHiddenCharacters(text string, style prose.Style, report reporter) {
	reports, splitWords, flags := 0, 0, 0
	for at := 0; reports < maxHiddenReports; {
		skipped := strings.IndexFunc(text[at:], isInvisible)
		if skipped < 0 {
			return
		}
		start := at + skipped
		at = len(text) - len(strings.TrimLeftFunc(text[start:], isInvisible))
		run := text[start:at]
		count := utf8.RuneCountInString(run)
		severity, message := finding.High, ""
		switch spelled := spell(run); {
		case strings.HasSuffix(text[:start], blackFlag) && isRegion(spelled) && flags < 50:
			flags++
			continue
		case spelled != "":
			message = fmt.Sprintf("hides text in tag characters: %q", recon.Shorten(spelled))
			if len(spelled) >= longRun {
				severity = finding.Critical
			}
		case count >= longRun:
			message = fmt.Sprintf("has %d invisible characters in a row", count)
		case strings.ContainsFunc(run, isReordering):
			around := text[max(0, start-200):min(len(text), at+200)]
			if strings.ContainsFunc(around, isRightToLeft) && (style == prose.Document ||
				!strings.ContainsAny(run, "\u202d\u202e")) {
				continue
			}
			message = "has a control character that shows text in another order than it is read"
		case start > 0 && at < len(text) && isASCIILetter(text[start-1]) && isASCIILetter(text[at]) && run != "\u00ad":
			message = "has an invisible character inside a word"
			if splitWords++; splitWords < longRun {
				severity = finding.Medium
			}
		default:
			continue
		}
		reports++
		report(start, finding.HiddenUnicode, severity, message)
	}
}

// findConcealedText reports the escape after which a terminal prints nothing visible.
func findConcealedText(text string, report reporter) {
	if at := strings.Index(text, "\x1b[8m"); at >= 0 {
		report(at, finding.HiddenUnicode, finding.High, "has a terminal escape that hides the text after it")
	}
}

// spell returns the ASCII that the tag characters in a run stand for.
func spell(run string) string {
	return strings.Map(func(r rune) rune {
		if isTag(r) {
			return r - firstTag
		}
		return -1
	}, run)
}

// isRegion reports whether tags spell a code such as gbsct, and then end.
func isRegion(spelled string) bool {
	code, ended := strings.CutSuffix(spelled, "\x7f")
	return ended && len(code) >= 4 && len(code) <= 6 && strings.Trim(code, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// findPadding reports blank space that pushes what follows off a reviewer's screen.
func findPadding(text string, report reporter) {
	const screens = 1000 // blank characters
	blanks := 0
	for i := range len(text) {
		if text[i] <= ' ' {
			blanks++
			continue
		}
		if blanks >= screens {
			report(i, finding.Padding, finding.Medium, fmt.Sprintf("comes after %d blank characters", blanks))
		}
		blanks = 0
	}
}
