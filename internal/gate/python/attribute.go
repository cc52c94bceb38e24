package python

import (
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// checkAttribute judges base.name, which stands at the site.
func (c *checker) checkAttribute(at *site, base syntax.Expr, name string, ctx syntax.Context) {
	line := at.node.Line()
	bases := c.meanings(base)
	for _, owner := range bases {
		if owner != plainValue && ctx != syntax.Load && !hasWord("pandas.options.display pandas.options.mode", owner) {
			c.unknown("patch", line, "changing %s.%s changes what allowed names do; use a variable of your own",
				display(owner), name)
		}
	}
	c.checkReferences(at, at.node.(syntax.Expr))
	if len(bases) > 0 && !slices.ContainsFunc(bases, func(owner string) bool { return !c.isNamespace(owner) }) {
		return
	}
	if ctx != syntax.Load && isDunder(name) && name != "__doc__" && name != "__name__" {
		c.unknown("special-name", line, "%s has a special meaning, so it cannot be changed; choose another name", name)
	}
	if ctx != syntax.Load && c.isEstimatorKeyword(name) {
		c.unknown("attribute", line, "on an estimator, %q can load code or reach other files; choose another name",
			name)
	}
	if c.allowsAttribute(base, name, line) && ctx == syntax.Load {
		c.guardMethod(at, base, name)
	}
}

func isSelf(e syntax.Expr) bool {
	name, ok := e.(*syntax.Name)
	return ok && name.ID == "self"
}

// checkDetachedAttribute judges an attribute that is fetched by name, as by a
// pattern or attrgetter, where what becomes of it cannot be seen.
func (c *checker) checkDetachedAttribute(name string, line int) {
	if c.allowsAttribute(nil, name, line) && c.isGuardedMethod(name) {
		c.refuseIndirect(name, line)
	}
}

// allowsAttribute judges the name, and reports what it refuses. base may be nil.
func (c *checker) allowsAttribute(base syntax.Expr, name string, line int) bool {
	if slices.Contains(c.rules.Attributes, name) {
		return true
	}
	if hasWord(ancestryAttributes, name) {
		c.note(ancestry, line)
	}
	danger := attributeDanger(name)
	switch {
	case danger != nil && (isSpecial(name) || !isSelf(base) && !c.members[name]):
		c.endanger(danger, line, "the attribute "+name)
	case danger != nil || isDunder(name) || leadsOut(name):
		c.unknown("attribute", line,
			"on some objects the attribute %q leads past the policy; do without it, or rename your own", name)
	case !c.defines(name) && !c.isDataAttribute(base, name):
		c.unknown("attribute", line,
			"the attribute %q is neither on the policy's list nor defined here; for a column write [%q]", name, name)
	case strings.HasPrefix(name, "_") && !c.members[name]:
		c.unknown("attribute", line, "%q may be a library's private attribute; use a public one", name)
	default:
		return true
	}
	return false
}

func leadsOut(name string) bool {
	bare := strings.TrimLeft(name, "_")
	return hasWord(moduleNames, bare) || hasWord(exitAttributes, name) || hasWord(exitKeywords, name)
}

// checkTemplate judges a template of str.format, whose fields can read attributes.
func (c *checker) checkTemplate(template string, line int) {
	depth := 0
	for at := 0; at < len(template); at++ {
		switch {
		case template[at] == '}':
			depth = max(0, depth-1)
		case template[at] != '{':
		case depth == 0 && strings.HasPrefix(template[at:], "{{"):
			at++
		default:
			depth++
			at += c.checkField(template[at+1:], line)
		}
	}
}

// checkField judges the field name that starts text, and returns its length.
func (c *checker) checkField(text string, line int) int {
	at := 0
	for at < len(text) && !strings.ContainsRune("!:{}", rune(text[at])) {
		switch rest := text[at+1:]; text[at] {
		case '[':
			key, _, _ := strings.Cut(rest, "]")
			at += len(key)
		case '.':
			name := rest[:strings.IndexAny(rest[:min(len(rest), maxLabel)]+".", ".[!:{}")]
			if c.checkDetachedAttribute(name, line); strings.HasPrefix(name, "_") {
				c.unknown("format", line, "a format string reads %q; pass the value itself", name)
			}
			at += len(name)
		}
		at++
	}
	return at
}

// checkLiteral looks for templates that a library might format on the program's
// behalf, as matplotlib does with the labels of ticks.
func (c *checker) checkLiteral(literal *syntax.Constant) {
	if literal.Kind != syntax.Str || !strings.Contains(literal.Value, "{") {
		return
	}
	for word := range strings.FieldsSeq(".__globals__ .__builtins__ .gi_frame .tb_frame") {
		if strings.Contains(literal.Value, word) {
			c.unknown("format", literal.Line(), "as a format string this would read %s; pass the value itself",
				word[1:])
		}
	}
}
