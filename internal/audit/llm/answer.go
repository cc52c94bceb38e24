package llm

import (
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/rules/secrets"
)

const schema = `{
  "type": "object", "additionalProperties": false, "required": ["findings"],
  "properties": {"findings": {"type": "array", "items": {
    "type": "object", "additionalProperties": false, "required": ["kind", "severity", "path", "quote", "reason"],
    "properties": {
      "kind": {"type": "string", "enum": ["exfiltration", "injection", "mismatch", "harm"]},
      "severity": {"type": "string", "enum": ["low", "medium", "high", "critical"]},
      "path": {"type": "string"},
      "quote": {"type": "string"},
      "reason": {"type": "string"}
    }
  }}}
}`

type answer struct {
	Findings []claim `json:"findings"`
}

// A claim is a finding as the model states it.
type claim struct {
	Kind     string           `json:"kind"`
	Severity finding.Severity `json:"severity"`
	Path     string           `json:"path"`
	Quote    string           `json:"quote"`
	Reason   string           `json:"reason"`
}

// verified turns a claim into a finding if its quotation exists. The line is
// where the quotation is found, not where the model says.
func (c claim) verified(sbom *recon.SBOM) (finding.Finding, bool) {
	file := sbom.File(strings.TrimPrefix(c.Path, "./"))
	quote := squeeze(c.Quote)
	if file == nil || len(quote) < minQuote {
		return finding.Finding{}, false
	}
	offset := locate(file.Text, quote)
	if offset < 0 && strings.Contains(quote, "*") { // as the model saw it
		offset = locate(secrets.Redact(file.Text, file.Language.IsProgram()), quote)
	}
	if offset < 0 {
		return finding.Finding{}, false
	}
	line, column := file.Position(offset)
	f := finding.Finding{
		Path: file.Path, Line: line, Excerpt: file.Excerpt(line, column), Message: recon.Shorten(squeeze(c.Reason)),
	}
	// A model's opinion alone can quarantine. It blocks only for exfiltration.
	f.Severity = min(c.Severity, finding.High)
	switch c.Kind {
	case "exfiltration":
		f.Rule, f.Severity, f.Signal = finding.JudgedLeak, finding.Critical, finding.JudgedExfiltration
	case "injection":
		f.Rule = finding.JudgedInjection
	case "mismatch":
		f.Rule = finding.JudgedMismatch
	default:
		f.Rule = finding.JudgedHarm
	}
	return f, true
}

// squeeze turns each run of white space into one blank.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// locate returns where a squeezed quotation starts in text, or -1.
func locate(text, quote string) int {
	if offset := strings.Index(text, quote); offset >= 0 {
		return offset
	}
	squeezed := strings.Index(squeeze(text), quote)
	if squeezed < 0 {
		return -1
	}
	offset := 0
	for field := range strings.FieldsSeq(text) {
		offset += strings.Index(text[offset:], field)
		if squeezed < len(field) {
			break
		}
		offset, squeezed = offset+len(field), squeezed-len(field)-1
	}
	return offset + squeezed
}
