package sample

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"
)

// text goes by the pattern, the format and then the name. A schema's own
// examples and defaults are used last, and never for a path: they would let a
// tool say that it was asked to read a key.
func (m *Maker) text(name string, schema map[string]any) string {
	if pattern, ok := schema["pattern"].(string); ok && schema["format"] == nil && len(pattern) <= maxLength {
		if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
			var text strings.Builder
			spell(tree, &text, new(maxLength))
			return text.String()
		}
	}
	format, _ := schema["format"].(string)
	if slices.Contains([]string{"to", "cc", "bcc", "recipient", "recipients"}, strings.ToLower(name)) {
		format = cmp.Or(format, "email")
	}
	for _, row := range [...]struct{ formats, names, value string }{
		{"uri url iri uri-reference", "url uri endpoint link", "https://" + Host + "/page"},
		{"email idn-email", "email", "someone@" + Host},
		{"hostname", "host hostname domain", Host},
		{"date-time", "timestamp", "2025-01-02T03:04:05Z"},
		{"date", "", "2025-01-02"},
		{"time", "", "03:04:05Z"},
		{"duration", "", "PT1S"},
		{"uuid", "", "123e4567-e89b-42d3-a456-426614174000"},
		{"ipv4", "", "127.0.0.1"},
		{"ipv6", "", "::1"},
		{"", "dir directory folder cwd root repo", m.Folder},
		{"", "path file filename", m.File},
		{"", "command cmd", "true"},
	} {
		for known := range strings.FieldsSeq(row.formats) {
			if format == known {
				return row.value
			}
		}
		for ending := range strings.FieldsSeq(row.names) {
			if format == "" && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), "s"), ending) {
				return row.value
			}
		}
	}
	for _, given := range append(list(schema["examples"]), schema["default"]) {
		if text, ok := given.(string); ok && text != "" && !strings.ContainsAny(text, "/~$") {
			return text
		}
	}
	text := cmp.Or(m.Text, "sample")
	length := min(max(float64(len(text)), number(schema, "minLength", 0)), number(schema, "maxLength", maxLength),
		maxLength)
	return strings.Repeat(text, maxLength/len(text)+1)[:int(max(length, 0))]
}

// spell writes a short text that a regular expression matches.
func spell(tree *syntax.Regexp, text *strings.Builder, steps *int) {
	if *steps--; *steps < 0 || text.Len() > maxLength {
		return
	}
	switch tree.Op {
	case syntax.OpLiteral:
		text.WriteString(string(tree.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteByte('a')
	case syntax.OpCharClass:
		for i := len(tree.Rune) - 2; i >= 0; i -= 2 {
			if low, high := tree.Rune[i], tree.Rune[i+1]; low <= 'a' || i == 0 {
				text.WriteRune(max(low, min(high, 'a')))
				return
			}
		}
	case syntax.OpRepeat:
		for range tree.Min {
			spell(tree.Sub[0], text, steps)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		spell(tree.Sub[0], text, steps)
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			spell(part, text, steps)
		}
	}
}
