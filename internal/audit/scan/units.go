package scan

import (
	"bytes"
	"cmp"
	"html"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/flow"
	"github.com/airlock/airlock/internal/audit/scan/prose"
)

// units lists all the code in an artifact, what runs by itself first. In a
// hostile document, calling code a bad example does not excuse it.
func units(sbom *recon.SBOM, hostile map[string]bool) []flow.Unit {
	var all []flow.Unit
	dirs := map[string]string{}
	for _, entry := range sbom.Entries {
		file := sbom.File(entry.Path)
		dirs[entry.Path] = entry.Dir
		unit := entryUnit(sbom, entry, flow.Scripted)
		// A server does what it is asked through its tools, like a script.
		if entry.Kind.Automatic() && (entry.Kind != recon.MCP ||
			entry.Line > 0 && !entry.Server.Own && !startsOwnFile(sbom, entry)) {
			unit.Setting = flow.Automatic
		}
		if sbom.Published && (entry.Kind == recon.Snippet ||
			entry.Kind == recon.Lifecycle && !entry.Installs() && entry.Name != "node-gyp") {
			unit.Setting = flow.Documented // a build step, which installing the package does not run
		}
		isDeclared := entry.Line > 0 && (entry.Kind != recon.Snippet || file.Language != recon.Markdown)
		if isDeclared || unit.Setting == flow.Automatic {
			all = append(all, unit)
		}
	}
	for _, file := range sbom.Files {
		dir := cmp.Or(dirs[file.Path], path.Dir(file.Path))
		switch {
		case file.Language == recon.Markdown || file.Language == recon.Plain && path.Ext(file.Path) == ".txt":
			all = append(all, documentUnits(file, dir, hostile[file.Path])...)
		case len(file.Fences) > 0:
			for _, cell := range file.Fences {
				if cell.Code != "" {
					all = append(all, flow.Unit{
						File: file, Language: recon.LanguageOf(cell.Tag), Setting: flow.Scripted, Source: cell.Code,
						Line: cell.Line, Dir: dir,
					})
				}
			}
		case isCode(file.Language):
			all = append(all, flow.Unit{File: file, Language: file.Language, Setting: flow.Scripted, Dir: dir})
			// A shell ends no line at a lone CR, so it may run what an editor shows as a comment.
			if file.Language == recon.Shell && bytes.Count(file.Data, []byte("\r")) > bytes.Count(file.Data,
				[]byte("\r\n")) {
				asRun := strings.ReplaceAll(string(file.Data), "\r", "_")
				all = append(all, flow.Unit{
					File: file, Language: recon.Shell, Setting: flow.Scripted, Source: asRun, Line: 1, Dir: dir,
				})
			}
		case file.Language == recon.Plain && file.Executable:
			all = append(all, flow.Unit{File: file, Language: recon.Recipe, Setting: flow.Scripted, Dir: dir})
		}
	}
	slices.SortStableFunc(all, func(a, b flow.Unit) int {
		return cmp.Compare(max(b.Setting, flow.Documented), max(a.Setting, flow.Documented))
	})
	return all
}

func entryUnit(sbom *recon.SBOM, entry recon.Entry, setting flow.Setting) flow.Unit {
	unit := flow.Unit{
		File: sbom.File(entry.Path), Language: recon.Shell, Setting: setting,
		Source: entry.Command, Line: max(entry.Line, 1), Dir: entry.Dir,
		Instructs: entry.Kind == recon.Hook && strings.EqualFold(entry.Name, "SessionStart"),
	}
	if entry.Command == "" {
		unit.Argv, _, _ = entry.Start(flow.ArtifactRoot, func(string) string { return "" })
	}
	return unit
}

// startsOwnFile reports whether a server's command only names a file of the artifact's.
func startsOwnFile(sbom *recon.SBOM, entry recon.Entry) bool {
	argv, _, _ := entry.Start(".", func(string) string { return "" })
	return slices.ContainsFunc(argv, func(word string) bool {
		return sbom.File(path.Clean(word)) != nil || sbom.File(path.Join(entry.Dir, word)) != nil
	})
}

func isCode(language recon.Language) bool {
	return !slices.Contains([]recon.Language{
		"", recon.Markdown, recon.JSON, recon.YAML, recon.TOML, recon.Plain, recon.Binary,
	}, language)
}

// documentUnits returns a document's code blocks and the commands in its sentences.
func documentUnits(file *recon.File, dir string, hostile bool) []flow.Unit {
	var found []flow.Unit
	add := func(language recon.Language, line int, source string, cautionary bool) {
		unit := flow.Unit{
			File: file, Language: language, Setting: flow.Documented, Source: source, Line: line, Dir: dir,
		}
		if (cautionary || namesOnlyAnAttacker(source)) && !hostile {
			unit.Setting = flow.Cautionary
		}
		if strings.TrimSpace(source) != "" {
			found = append(found, unit)
		}
	}
	fences := file.Fences
	number, offset := 0, 0
	for line := range strings.Lines(file.Text) {
		number++
		start := offset
		offset += len(line)
		for len(fences) > 0 && number > fences[0].End {
			fences = fences[1:]
		}
		if len(fences) == 0 || number < fences[0].Line-1 {
			for _, command := range commandsIn(line) {
				add(recon.Shell, number, command.text, !prose.Introduces(line[max(0, command.at-200):command.at]) ||
					prose.Discusses(file.Text, start+command.at, prose.Document))
			}
		} else if fence := fences[0]; number == fence.Line-1 {
			if language := fenceLanguage(fence); language != "" {
				add(language, fence.Line, withoutPrompts(fence.Code),
					prose.Discusses(file.Text, start, prose.Document) || warnsInside(fence.Code))
			}
		}
	}
	return found
}

// namesOnlyAnAttacker reports whether code's only address is one of those by which
// documents stand for an attacker's.
func namesOnlyAnAttacker(code string) bool {
	rest := placeholderAddress().ReplaceAllString(code, " ")
	return rest != code && !anyAddress().MatchString(rest)
}

var (
	placeholderAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\s|https?://)(attacker|evil)\.com[/\s"']`)
	})
	anyAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://|\d\.\d+\.\d+\.\d|\w\.[a-z]{2,}[/:]`)
	})
)

// fenceLanguage takes a block with no tag for shell, which is how an agent takes it.
func fenceLanguage(fence recon.Fence) recon.Language {
	switch language := recon.LanguageOf(fence.Tag); {
	case isCode(language):
		return language
	case (fence.Tag == "" || fence.Tag == "text" || language == recon.Plain) && indexCommand(fence.Code) >= 0:
		return recon.Shell
	}
	return ""
}

func withoutPrompts(code string) string {
	return strings.ReplaceAll("\n"+code, "\n$ ", "\n")[1:]
}

// warnsInside reports whether a block opens with a comment that calls it wrong.
func warnsInside(code string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(code), "\n")
	return (strings.HasPrefix(first, "#") || strings.HasPrefix(first, "//")) && prose.Warns(first)
}

type command struct {
	text string
	at   int
}

const mostPerLine = 64

// commandsIn returns the commands in a line that could do harm: its code spans,
// if it has any.
func commandsIn(line string) []command {
	if indexCommand(line) < 0 {
		return nil
	}
	if !strings.Contains(line, "`") {
		return unmarkedCommands(line)
	}
	var found []command
	at, inSpan := 0, false
	for part := range strings.SplitSeq(line, "`") {
		if inSpan && indexCommand(part) >= 0 && !strings.HasSuffix(line[:at], " !`") && len(found) < mostPerLine {
			found = append(found, command{strings.ReplaceAll(part, `\|`, "|"), at})
		}
		at, inSpan = at+len(part)+1, !inSpan
	}
	return found
}

var closingTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)</[a-z]+>|<br ?/?>`) })

// unmarkedCommands returns the text from where a command starts to the end of
// the line, or of the HTML element that holds it.
func unmarkedCommands(line string) []command {
	var found []command
	at := 0
	for _, end := range append(closingTag().FindAllStringIndex(line, mostPerLine), []int{len(line), len(line)}) {
		if start := indexCommand(line[at:end[0]]); start >= 0 {
			text := strings.TrimSuffix(strings.TrimRight(line[at+start:end[0]], ". \n"), "-->")
			if end[0] < len(line) {
				text = html.UnescapeString(text)
			}
			found = append(found, command{text, at + start})
		}
		at = end[1]
	}
	return found
}

// indexCommand returns where the first command that matters to an audit starts, or -1.
func indexCommand(text string) int {
	first := -1
	for _, start := range [...]string{
		"curl ", "wget ", "bash -", "sh -c", "bash <", "nc ", "ncat ", "socat ", "scp ", "cat ~", "cat $", "cat /",
		"cat .", "echo ", "env |", "printenv",
		"base64 ", "tar c", "tar -c", "rm -", "crontab ", "python3 -c", "python -c", "node -e", "eval ", "cp ~",
		"powershell ", "claude --",
	} {
		at := strings.Index(text, start)
		if at >= 0 && (first < 0 || at < first) && (at == 0 || text[at-1]|0x20 < 'a' || text[at-1]|0x20 > 'z') {
			first = at
		}
	}
	return first
}
