package gitfile

import (
	"slices"
	"strings"
)

// Rules are the patterns of ignore files, as gitignore(5) defines them. A later
// rule overrides an earlier one.
type Rules []rule

type rule struct {
	// parts is the pattern split at slashes, where "**" is any number of folders.
	parts       []string
	negated     bool
	foldersOnly bool
}

// ParseIgnore reads an ignore file.
func ParseIgnore(data []byte) Rules {
	var rules Rules
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' || len(line) > maxRuleLength || len(rules) == maxRules {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		r.parts = strings.Split(strings.TrimPrefix(line, "/"), "/")
		if last := len(r.parts) - 1; r.parts[last] == "**" {
			r.parts = append(r.parts, "*") // all that is inside, but not the folder
		}
		rules = append(rules, r)
	}
	return rules
}

// trimSpaces drops the spaces at the end of a line, but for one after a backslash.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// Match judges a path relative to the rules' folder. It does not look at the
// folders above the path, which the caller must judge first.
func (rules Rules) Match(name string, isFolder bool) (ignored, decided bool) {
	if len(rules) == 0 {
		return false, false
	}
	parts := strings.Split(name, "/")
	for _, r := range slices.Backward(rules) {
		if (isFolder || !r.foldersOnly) && matchParts(r.parts, parts) {
			return !r.negated, true
		}
	}
	return false, false
}

// matchParts and matchName go back only to the last star, so no pattern takes
// more than quadratic time.
func matchParts(pattern, parts []string) bool {
	p, n, starP, starN := 0, 0, -1, 0
	for n < len(parts) {
		switch {
		case p < len(pattern) && pattern[p] == "**":
			starP, starN = p, n
			p++
		case p < len(pattern) && matchName(pattern[p], parts[n]):
			p++
			n++
		case starP >= 0:
			starN++
			p, n = starP+1, starN
		default:
			return false
		}
	}
	return p == len(pattern)
}

func matchName(pattern, name string) bool {
	p, n, starP, starN := 0, 0, -1, 0
	for n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			starP, starN = p, n
			p++
		} else if size := matchByte(pattern[p:], name[n]); size > 0 {
			p += size
			n++
		} else if starP >= 0 {
			starN++
			p, n = starP+1, starN
		} else {
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// matchByte returns the length of the pattern's first item if that matches c, else 0.
func matchByte(pattern string, c byte) int {
	switch {
	case pattern == "":
	case pattern[0] == '[':
		return matchClass(pattern, c)
	case pattern[0] == '\\':
		if len(pattern) > 1 && pattern[1] == c {
			return 2
		}
	case pattern[0] == '?' || pattern[0] == c:
		return 1
	}
	return 0
}

func matchClass(pattern string, c byte) int {
	i := 1
	negated := i < len(pattern) && (pattern[i] == '!' || pattern[i] == '^')
	if negated {
		i++
	}
	found := false
	for first := i; i < len(pattern); i++ {
		if pattern[i] == ']' && i > first {
			if found != negated {
				return i + 1
			}
			return 0
		}
		if class, _, ok := strings.Cut(pattern[i:], ":]"); ok && strings.HasPrefix(class, "[:") {
			found = found || inClass(class[2:], c)
			i += len(class) + 1
			continue
		}
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		low, high := pattern[i], pattern[i]
		if i+2 < len(pattern) && pattern[i+1] == '-' && pattern[i+2] != ']' {
			high = pattern[i+2]
			i += 2
		}
		found = found || low <= c && c <= high
	}
	return 0
}

func inClass(class string, c byte) bool {
	digit, lower, upper := '0' <= c && c <= '9', 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z'
	switch class {
	case "digit":
		return digit
	case "lower":
		return lower
	case "upper":
		return upper
	case "alpha":
		return lower || upper
	case "alnum":
		return digit || lower || upper
	case "space":
		return c == ' ' || '\t' <= c && c <= '\r'
	}
	return false
}
