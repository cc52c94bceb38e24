package bash

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Bash finds the end of a comment, a here-document or a backquote before it
// reads what is inside, and the parser does both at once. Where the two could
// differ, text that the parser takes for data would be commands to Bash.

func walk(stmts []*syntax.Stmt, visit func(syntax.Node) bool) {
	for _, stmt := range stmts {
		syntax.Walk(stmt, visit)
	}
}

// continuedComments returns the offsets of the backslashes that end comments.
// The parser carries a command on past them, and its tree drops some comments,
// so a comment is found as a # that lies in no word.
func continuedComments(code string, stmts []*syntax.Stmt) []int {
	if !strings.Contains(code, "\\\n") || !strings.Contains(code, "#") || len(stmts) == 0 {
		return nil
	}
	outside := []byte(code)
	walk(stmts, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			end := min(int(node.End().Offset()), len(code))
			for i := int(node.Pos().Offset()); i < end; i++ {
				outside[i] = 'x'
			}
		}
		return true
	})
	var ends []int
	for i, inComment := 0, false; i < len(code); i++ {
		switch {
		case outside[i] == '#' && (i == 0 || strings.IndexByte(blanks+";&|()<>`", code[i-1]) >= 0):
			inComment = true
		case code[i] == '\n':
			if inComment && code[i-1] == '\\' {
				ends = append(ends, i-1)
			}
			inComment = false
		}
	}
	return ends
}

// withCommentsEnded blanks those backslashes, unless they may stand inside
// backquotes, where Bash too joins the lines.
func withCommentsEnded(code string, stmts []*syntax.Stmt) string {
	ends := continuedComments(code, stmts)
	if len(ends) == 0 || strings.Contains(code, "`") {
		return code
	}
	mended := []byte(code)
	for _, end := range ends {
		mended[end] = ' '
	}
	return string(mended)
}

// disputed returns the first construct that Bash may end elsewhere than the
// parser did, and where it starts.
func disputed(code string, stmts []*syntax.Stmt) (offset int, what string) {
	if ends := continuedComments(code, stmts); len(ends) > 0 {
		return ends[0], "comment"
	}
	if !containsAny(code, "<< `") {
		return 0, ""
	}
	span := func(from, to syntax.Pos) string {
		end := min(int(to.Offset()), len(code))
		return code[min(int(from.Offset()), end):end]
	}
	var substitutionEnd, backquoteEnd uint
	walk(stmts, func(node syntax.Node) bool {
		if what != "" {
			return false
		}
		switch node := node.(type) {
		case *syntax.ProcSubst:
			substitutionEnd = max(substitutionEnd, node.End().Offset())
		case *syntax.CmdSubst:
			substitutionEnd = max(substitutionEnd, node.End().Offset())
			if node.Backquotes && node.Pos().Offset() >= backquoteEnd {
				if backquoteEnd = node.End().Offset(); !isPlainBackquote(span(node.Left, node.Right)) {
					what = "backquote"
				}
			}
		case *syntax.Redirect:
			if node.Hdoc != nil && endsEarlier(node, span(node.Hdoc.Pos(), node.Hdoc.End()),
				node.Pos().Offset() < substitutionEnd) {
				what = "here-document"
			}
		}
		if what != "" {
			offset = min(int(node.Pos().Offset()), len(code))
		}
		return true
	})
	return offset, what
}

// isPlainBackquote reports whether the text from an opening backquote up to the
// closing one means the same once Bash has taken a layer of backslashes off it.
func isPlainBackquote(text string) bool {
	return strings.Count(text, "`") == 1 && !containsAny(text, `\\ \$ \"`) && !strings.Contains(text, "\\\n")
}

// endsEarlier reports whether Bash would end a here-document inside body, which
// may include the line that ends it for the parser.
func endsEarlier(r *syntax.Redirect, body string, inSubstitution bool) bool {
	delimiter, quoted, plain := delimiterOf(r.Word)
	if !plain {
		return true
	}
	if !quoted {
		body = strings.NewReplacer(`\\`, `\\`, "\\\n", "").Replace(body)
	}
	for line := range strings.Lines(body) {
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if rest, found := strings.CutPrefix(line, delimiter); found && (rest == "\n" ||
			inSubstitution && strings.Contains(rest, ")")) {
			return true
		}
	}
	return false
}

// delimiterOf returns the word that ends a here-document, if it is plain text.
func delimiterOf(word *syntax.Word) (delimiter string, quoted, plain bool) {
	plain = true
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			delimiter, quoted = delimiter+literal(part.Value, unquoted).text, quoted ||
				strings.Contains(part.Value, `\`)
		case *syntax.SglQuoted:
			delimiter, quoted, plain = delimiter+part.Value, true, plain && !part.Dollar
		case *syntax.DblQuoted:
			text := (&syntax.Word{Parts: part.Parts}).Lit()
			delimiter, quoted, plain = delimiter+text, true, plain && text != "" && !part.Dollar
		default:
			plain = false
		}
	}
	// With its last part unquoted, the parser takes the whole word for unquoted, or the reverse.
	return delimiter, quoted, plain && len(word.Parts) == 1 && !strings.ContainsAny(delimiter, "\\\n")
}

// missedSubstitutions denies <(...) where the parser takes it for letters, as in ${x:-<(...)}.
func (c *checker) missedSubstitutions(parts []syntax.WordPart) {
	var text strings.Builder
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(lit.Value)
		} else if text.Len() > 0 {
			text.WriteByte(' ')
		}
	}
	if letters := strings.ReplaceAll(text.String(), "\\\n", ""); strings.Contains(letters, "<(") ||
		strings.Contains(letters, ">(") {
		c.expandedAgain(known(letters))
	}
}
