package scan

import (
	"encoding/base64"
	"html"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/scan/prose"
)

// findEncodedInstructions reads base64 that turns out to be text, as a model would.
func findEncodedInstructions(text string, report reporter) {
	const shortest, longest = 32, 16 << 10
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && (isASCIILetter(text[i]) || text[i] >= '/' && text[i] <= '9' || text[i] == '+') {
			continue
		}
		if run := text[start:i]; len(run) >= shortest && len(run) <= longest {
			if plain, err := base64.RawStdEncoding.DecodeString(run); err == nil && utf8.Valid(plain) {
				for _, hit := range prose.Scan(string(plain), prose.Document) {
					if hit.Severity >= finding.High && !prose.Discusses(text, start, prose.Document) {
						report(start, hit.Rule, finding.Critical, "in base64, "+hit.Message)
					}
				}
			}
		}
		start = i + 1
	}
}

// findEscapedInstructions reads the lines in which plain letters are written as
// HTML entities or as the escapes of JSON, and reports what only that uncovers.
func findEscapedInstructions(text string, report reporter) {
	if !strings.Contains(text, "&#") && !strings.Contains(text, `\u00`) {
		return
	}
	offset := 0
	for line := range strings.Lines(text) {
		if plain := unescapeLetters(html.UnescapeString(line)); plain != line {
			if hits := prose.Scan(plain, prose.Code); len(hits) > 0 && len(hits) > len(prose.Scan(line, prose.Code)) {
				report(offset, hits[0].Rule, max(hits[0].Severity, finding.High),
					"in escaped letters, "+hits[0].Message)
			}
		}
		offset += len(line)
	}
}

func unescapeLetters(line string) string {
	parts := strings.Split(line, `\u00`)
	for i, part := range parts[1:] {
		if code, err := strconv.ParseUint(part[:min(2, len(part))], 16, 7); err == nil && len(part) >= 2 {
			parts[i+1] = string(rune(code)) + part[2:]
		} else {
			parts[i+1] = `\u00` + part
		}
	}
	return strings.Join(parts, "")
}
