package programs

import (
	"slices"
	"strings"
	"unicode"
)

// destructiveSQL says what the first ruinous statement of a script does, or "".
// Dialects differ on whether a backslash escapes a quote, so both readings count.
func destructiveSQL(script string) string {
	for _, escapes := range [...]bool{false, true} {
		tokens := sqlTokens(strings.ToLower(script), escapes)
		for len(tokens) > 0 {
			end := slices.Index(tokens, ";")
			if end < 0 {
				end = len(tokens)
			}
			if what := destructiveStatement(tokens[:end]); what != "" {
				return what
			}
			tokens = tokens[min(end+1, len(tokens)):]
		}
	}
	return ""
}

func destructiveStatement(tokens []string) string {
	if len(tokens) > 2 && tokens[0] == "explain" && tokens[1] == "analyze" {
		tokens = tokens[2:] // which runs the statement
	}
	for len(tokens) > 0 && listed("do begin go", tokens[0]) {
		tokens = tokens[1:]
	}
	if len(tokens) < 2 {
		return ""
	}
	switch first, second := tokens[0], tokens[1]; {
	case first == "drop" && listed("database schema keyspace table owned", second) && !allTestNames(tokens[2:]):
		return "drops a table, a schema or a database"
	case first == "truncate" && !allTestNames(tokens[1:]):
		return "empties a table"
	case first == "delete" && second == "from" && touchesEveryRow(tokens) && !allTestNames(tokens[2:]):
		return "deletes every row of a table"
	case first == "update" && slices.Contains(tokens, "set") && touchesEveryRow(tokens) && !isTestName(second):
		return "overwrites every row of a table"
	case first == "alter" && second == "table" && strings.Contains(strings.Join(tokens, " "), " drop column "):
		return "drops a column"
	}
	return ""
}

// touchesEveryRow reports a statement with no condition, or with one that always holds.
func touchesEveryRow(tokens []string) bool {
	if where := slices.Index(tokens, "where"); where >= 0 {
		return listed("1 true 1=1", strings.Join(tokens[where+1:], ""))
	}
	return !slices.Contains(tokens, "limit") && !slices.Contains(tokens, "join")
}

func allTestNames(tokens []string) bool {
	names := slices.DeleteFunc(slices.Clone(tokens), func(token string) bool {
		return listed("if exists table cascade restrict restart identity with force , ( )", token)
	})
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !isTestName(name) })
}

// sqlTokens returns a script's names and signs. A string becomes one quote, and
// comments and the clients' own commands are left out.
func sqlTokens(script string, escapes bool) []string {
	var tokens []string
	for script != "" {
		length := strings.IndexFunc(script, endsName)
		isDotCommand := script[0] == '.' && (len(tokens) == 0 || tokens[len(tokens)-1] == ";")
		switch first := script[0]; {
		case strings.HasPrefix(script, "--"), first == '#' && escapes, first == '\\', isDotCommand:
			_, script, _ = strings.Cut(script, "\n")
		case strings.HasPrefix(script, "/*"):
			_, script, _ = strings.Cut(script[2:], "*/")
		case first == '\'':
			tokens, script = append(tokens, "'"), afterString(script[1:], escapes)
		case length < 0:
			return append(tokens, script)
		case length > 0:
			tokens, script = append(tokens, script[:length]), script[length:]
		case strings.IndexByte(";,()=<>", first) >= 0:
			tokens, script = append(tokens, script[:1]), script[1:]
		default:
			script = script[1:]
		}
	}
	return tokens
}

// afterString returns what follows the closing quote.
func afterString(text string, escapes bool) string {
	for i := 0; i < len(text); i++ {
		if text[i] == '\'' {
			return text[i+1:]
		}
		if text[i] == '\\' && escapes {
			i++
		}
	}
	return ""
}

func endsName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
}
