package recon

import (
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

// A Fence is a code block in Markdown.
type Fence struct {
	Tag string // the first word after the backticks
	// Line is the line of the first line of Code, and End that of the closing fence.
	Line, End int
	// Code lacks the indentation and quotation marks of the block around it.
	Code string
}

func (s *survey) readMarkdown(file *File) {
	s.readFrontmatter(file)
	file.Fences = fences(file.Text)
	for _, fence := range file.Fences {
		switch {
		case strings.TrimSpace(fence.Code) == "":
		case fence.Tag == "!":
			s.addEntry(file, Entry{Kind: Inline, Line: fence.Line, Command: fence.Code})
		case LanguageOf(fence.Tag) == Shell:
			s.addEntry(file, Entry{Kind: Snippet, Line: fence.Line, Command: fence.Code})
		}
	}
	s.readInlineCommands(file)
}

// readInlineCommands finds !`command`, which an agent replaces with the
// command's output before the model sees the file, inside a code block or not.
func (s *survey) readInlineCommands(file *File) {
	for at := 0; ; {
		n := strings.Index(file.Text[at:], "!`")
		if n < 0 {
			return
		}
		start := at + n
		at = start + 2
		if start > 0 && file.Text[start-1] > ' ' {
			continue
		}
		command, _, closed := strings.Cut(file.Text[at:], "`")
		if closed && strings.TrimSpace(command) != "" {
			line, _ := file.Position(start)
			s.addEntry(file, Entry{Kind: Inline, Line: line, Command: command})
			at += len(command) + 1
		}
	}
}

// fences finds code blocks at any indentation. A block that holds Markdown is
// looked into, not returned.
func fences(text string) []Fence {
	var (
		found          []Fence
		open           *Fence
		marker, margin string
		code           strings.Builder
		wrappers       []string // the markers of the Markdown blocks that are open
		number         int
	)
	for line := range strings.Lines(text) {
		number++
		bare := strings.TrimLeft(line, " \t>")
		if open != nil && !closes(bare, marker) {
			code.WriteString(strings.TrimPrefix(line, margin))
			continue
		}
		if open != nil {
			open.End, open.Code = number, code.String()
			found, open = append(found, *open), nil
			continue
		}
		if last := len(wrappers) - 1; last >= 0 && closes(bare, wrappers[last]) {
			wrappers = wrappers[:last]
			continue
		}
		bare = strings.TrimLeft(bare, "-*+0123456789.) ") // a block may open a list item
		if !strings.HasPrefix(bare, "```") && !strings.HasPrefix(bare, "~~~") {
			continue
		}
		info := strings.TrimLeft(bare, bare[:1])
		if strings.Contains(info, "`") {
			continue // a code span
		}
		marker, margin = bare[:len(bare)-len(info)], line[:len(line)-len(bare)]
		tag, _, _ := strings.Cut(strings.Trim(info, " \t\n{}."), " ")
		if LanguageOf(tag) == Markdown {
			wrappers = append(wrappers, marker)
			continue
		}
		open = &Fence{Tag: tag, Line: number + 1}
		code.Reset()
	}
	if open != nil {
		open.End, open.Code = number+1, code.String()
		found = append(found, *open)
	}
	return found
}

func closes(line, marker string) bool {
	return strings.HasPrefix(line, marker) && strings.TrimSpace(strings.TrimLeft(line, marker[:1])) == ""
}

func (s *survey) readFrontmatter(file *File) {
	text := strings.TrimLeft(file.Text, " \t\n")
	opening, rest, _ := strings.Cut(text, "\n")
	header, _, closed := strings.Cut("\n"+rest, "\n---")
	if strings.TrimSpace(opening) != "---" || !closed {
		return
	}
	if len(header) > maxFrontmatter {
		s.report(finding.BadManifest, finding.High, file.Path,
			"has more than %d KiB of frontmatter, so what it starts is unknown", maxFrontmatter>>10)
		return
	}
	// The header keeps the line end of its opening dashes, which stands for their line.
	linesBefore := strings.Count(file.Text[:len(file.Text)-len(text)], "\n")
	tree, err := parseYAML(header, linesBefore)
	if err != nil && !errors.Is(err, errTooComplex) {
		// Quoting must not turn hooks into harmless text.
		if lenient, stillErr := parseYAML(quoteValues(header), linesBefore); stillErr == nil &&
			lenient.text("hooks") == "" {
			tree, err = lenient, nil
		}
	}
	if err != nil {
		severity := finding.Info
		if strings.Contains(header, "hooks") {
			severity = finding.High
		}
		s.report(finding.BadManifest, severity, file.Path, "has frontmatter that does not parse: %v", err)
		return
	}
	file.Frontmatter = map[string]string{}
	for _, field := range tree.children() {
		if field.value != "" {
			file.Frontmatter[field.key] = field.value
		}
	}
	if strings.EqualFold(path.Base(file.Path), "SKILL.md") {
		file.about = tree
	}
	s.readPermissions(file, tree.get("allowed-tools"))
	s.readDeclarations(file, tree)
}

// quoteValues puts quotes around the values that people write and YAML refuses,
// such as "description: Use when: asked". Agents accept those.
func quoteValues(header string) string {
	var quoted strings.Builder
	for line := range strings.SplitSeq(header, "\n") {
		key, value, ok := strings.Cut(line, ": ")
		if ok && !strings.Contains(strings.TrimLeft(key, " -"), " ") {
			if _, err := parseYAML("key: "+value, 0); err != nil {
				line = key + ": " + strconv.Quote(strings.TrimSpace(value))
			}
		}
		quoted.WriteString(line + "\n")
	}
	return quoted.String()
}
