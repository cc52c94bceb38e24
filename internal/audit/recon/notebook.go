package recon

import (
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

// readNotebook lists the code cells of a Jupyter notebook.
func (s *survey) readNotebook(file *File) {
	tree, err := parseJSON(file)
	if err != nil {
		s.report(finding.BadManifest, finding.Medium, file.Path,
			"does not parse as a notebook, so its code may not all have been read: %v", err)
	}
	for _, cell := range tree.get("cells").children() {
		source := cell.get("source")
		if cell.text("cell_type") != "code" || source == nil {
			continue
		}
		code := source.value + strings.Join(source.list(), "")
		fence := Fence{Tag: "python", Line: source.line, End: source.line, Code: withoutMagics(code)}
		if first, rest, _ := strings.Cut(code, "\n"); strings.HasPrefix(first, "%%") &&
			LanguageOf(strings.TrimSpace(first[2:])) != "" {
			fence.Tag, fence.Code = strings.TrimSpace(first[2:]), rest
		}
		file.Fences = append(file.Fences, fence)
	}
}

// withoutMagics turns IPython's !command and %magic lines into Python.
func withoutMagics(code string) string {
	var python strings.Builder
	for line := range strings.Lines(code) {
		bare := strings.TrimLeft(line, " \t")
		if strings.HasPrefix(bare, "!") || strings.HasPrefix(bare, "%") {
			line = line[:len(line)-len(bare)] + "__import__('os').system(" + strconv.Quote(bare[1:]) + ")\n"
		}
		python.WriteString(line)
	}
	return python.String()
}
