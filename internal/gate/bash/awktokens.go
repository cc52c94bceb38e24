package bash

import "strings"

// An awkToken is a name, a number, a string, a regular expression or one sign.
type awkToken struct {
	kind byte // 'n', '0', '"', '/', or 's' for a sign
	text string
}

func (t awkToken) is(text string) bool { return (t.kind == 's' || t.kind == 'n') && t.text == text }

func isAwkName(text string) bool { return text != "" && text[0] > '9' && nameLength(text) == len(text) }

func nameLength(text string) int {
	return len(text) - len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"))
}

// lexAwk cuts a program into tokens. Where the awks in use would cut it
// differently, it says so instead.
func lexAwk(source string) (tokens []awkToken, problem string) {
	var opens []bool   // for each open parenthesis, whether it holds the condition of a statement
	condition := false // the last closing parenthesis ended one
	for source != "" {
		var last awkToken
		if len(tokens) > 0 {
			last = tokens[len(tokens)-1]
		}
		token, length := awkToken{'s', source[:1]}, 1
		switch b := source[0]; {
		case b == ' ' || b == '\t':
			source = source[1:]
			continue
		case strings.HasPrefix(source, "\\\n"):
			source = source[2:]
			continue
		case b == '#':
			source = source[len(source)-len(strings.TrimLeftFunc(source, func(r rune) bool { return r != '\n' })):]
			continue
		case b == '"':
			token, length = awkString(source)
		case b == '/' && (last.is("++") || last.is("--") || last.is("length") || last.is("getline") ||
			last.is("case") || last.is("$") || last.is(")") && condition):
			return tokens, "has a slash that awks read differently"
		case b == '/' && !endsOperand(last):
			token, length = awkPattern(source)
		case b >= '0' && b <= '9':
			// In 1system("x") the number ends where the name begins.
			length = len(source) - len(strings.TrimLeft(source, "0123456789."))
			token = awkToken{'0', source[:length]}
			if rest := source[length:]; nameLength(rest) > 0 && strings.Trim(rest[:nameLength(rest)],
				"eE0123456789") != "" {
				problem = "has a name that touches a number"
			}
		case nameLength(source) > 0:
			length = nameLength(source)
			token = awkToken{'n', source[:length]}
		case len(source) > 1 && hasWord("|| && ++ -- >= <= >> |&", source[:2]):
			token, length = awkToken{'s', source[:2]}, 2
		case b == '(':
			opens = append(opens, last.is("if") || last.is("while") || last.is("for"))
		case b == ')' && len(opens) > 0:
			condition, opens = opens[len(opens)-1], opens[:len(opens)-1]
		}
		if length < 0 {
			return tokens, "has a string or pattern without a clear end"
		}
		tokens, source = append(tokens, token), source[length:]
	}
	return tokens, problem
}

func endsOperand(t awkToken) bool {
	if t.kind == 'n' {
		return !hasWord("print printf return in else do exit delete BEGIN END", t.text)
	}
	return t.kind == '0' || t.kind == '"' || t.kind == '/' || t.is(")") || t.is("]") || t.is(".")
}

func awkString(source string) (awkToken, int) {
	for i := 1; i < len(source) && source[i] != '\n'; i++ {
		switch source[i] {
		case '\\':
			i++
		case '"':
			return awkToken{'"', unescape(source[1:i])}, i + 1
		}
	}
	return awkToken{}, -1
}

func awkPattern(source string) (awkToken, int) {
	inBracket, disputed := 0, -1
	for i := 1; i < len(source) && source[i] != '\n'; i++ {
		switch b := source[i]; {
		case b == '\\':
			i++
		case b == '[' && i >= inBracket:
			inBracket = i + bracketLength(source[i:])
		case b == '/' && i < inBracket:
			// Some awks end the pattern here, and read on as code.
			if disputed < 0 {
				disputed = i
			}
		case b == '/':
			if disputed >= 0 && !strings.HasPrefix(source[disputed+1:], "]") {
				return awkToken{}, -1
			}
			return awkToken{kind: '/'}, i + 1
		}
	}
	return awkToken{}, -1
}
