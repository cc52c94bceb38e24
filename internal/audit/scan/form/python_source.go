package form

import (
	"strings"

	"github.com/airlock/airlock/internal/rules/syntax/python"
)

// maxPythonStatements bounds memory when a program is read in pieces.
const maxPythonStatements = 1 << 20

// Python lowers a Python program. One that is larger than the parser takes is
// read in pieces, so that padding does not hide what follows it.
func Python(source string) (*Node, error) {
	l := new(pythonLowering)
	tree := at{line: 1}.node(Block, "")
	pieces := []string{source}
	if len(source) > python.MaxSource {
		pieces = split(source)
	}
	for _, piece := range pieces {
		module, err := python.Parse(piece)
		if len(pieces) > 1 && (err != nil || len(tree.Kids) > maxPythonStatements) {
			return nil, errTooLong
		}
		if err != nil {
			return nil, err
		}
		tree.Kids = append(tree.Kids, lowerAll(module.Body, l.statement)...)
		l.linesBefore += strings.Count(piece, "\n")
	}
	return tree, nil
}

// split cuts a program before lines that are not indented, and shortens the
// lines that are mostly padding or encoded data.
func split(source string) []string {
	const longLine = 4 << 10
	var pieces []string
	var piece strings.Builder
	for line := range strings.Lines(source) {
		if piece.Len() > python.MaxSource/2 && line[0] != ' ' && line[0] != '\t' {
			pieces = append(pieces, piece.String())
			piece.Reset()
		}
		switch code := strings.TrimLeft(line, " \t"); {
		case len(line) < longLine:
			line = withoutBlobs(line)
		case strings.HasPrefix(code, "#") && !strings.ContainsAny(code, "'\"{\r"):
			line = "\n"
		default:
			line = line[:min(len(line)-len(code),
				longLine)] + withoutBlobs(strings.Join(strings.Fields(code), " ")) + "\n"
		}
		piece.WriteString(line)
	}
	return append(pieces, piece.String())
}

// withoutBlobs keeps only the start of each long run of base64 characters.
func withoutBlobs(line string) string {
	const kept = 256
	if len(line) <= kept {
		return line
	}
	run := 0
	return strings.Map(func(r rune) rune {
		if run++; (r|0x20 < 'a' || r|0x20 > 'z') && (r < '/' || r > '9') && r != '+' {
			run = 0
		}
		if run > kept {
			return -1
		}
		return r
	}, line)
}
