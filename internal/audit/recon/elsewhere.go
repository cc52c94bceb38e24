package recon

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// loaders only run the file that they are given, so that is the server.
var loaders = []string{"tsx", "ts-node", "node", "bun", "vite-node"}

// markServersElsewhere notes each server of whose code the artifact holds no line.
// A server that is published as a package is started by its program, so the
// settings that come with it are only examples.
func (s *survey) markServersElsewhere() {
	hasCode := slices.ContainsFunc(s.Files, func(f *File) bool { return f.Language.IsProgram() || f.Language == Shell })
	if s.Published && s.IsServer {
		s.Servers = slices.DeleteFunc(s.Servers, func(server *Server) bool { return !server.Own })
	}
	for _, server := range s.Servers {
		if server.Elsewhere = s.whyElsewhere(server, hasCode); server.Elsewhere != "" {
			s.findSource(server)
		}
	}
}

func (s *survey) whyElsewhere(server *Server, hasCode bool) string {
	const accept = ", then --accept this finding"
	if len(server.Argv) == 0 {
		return "runs elsewhere, and its tools were not seen; check who runs it" + accept
	}
	if server.Own || server.Line == 0 {
		return "" // the package or the file is the server
	}
	dir := s.home(server.Path)
	argv, _, _ := Entry{Argv: server.Argv}.Start(dir, func(string) string { return "" })
	words := strings.Fields(strings.Join(argv, " ")) // also those of sh -c and cmd /c
	ownsFile := slices.ContainsFunc(words, func(word string) bool {
		return s.File(path.Clean(word)) != nil || s.File(path.Join(dir, word)) != nil
	})
	inline := slices.ContainsFunc(words, func(word string) bool {
		return word == "-c" || word == "-e" || word == "--eval"
	})
	switch source, name := fetched(words); {
	case source == "npm:" && ownsFile && slices.Contains(loaders, name):
	case source == "npm:" && name != "":
		return fmt.Sprintf("is fetched from npm, and its code was not read; audit npm:%s%s", Shorten(name), accept)
	case source != "":
		registry := map[string]string{"npm:": "npm", "pypi:": "PyPI", "oci:": "a container registry"}[source]
		return fmt.Sprintf("is fetched from %s, and its code was not read; download and audit it%s", registry, accept)
	case ownsFile || inline:
	case !hasCode || !s.startsOwnProject(words):
		return "starts a program that is not in the artifact; audit the folder that holds it" + accept
	}
	return ""
}

// projectRunners start a project's own code without naming a file of it.
var projectRunners = []string{"npm", "pnpm", "yarn", "uv", "poetry", "pdm", "hatch", "cargo", "go", "make", "dotnet"}

// startsOwnProject reports whether a command that names none of the artifact's
// files may still run them: by a package's script, a module or a bin entry.
func (s *survey) startsOwnProject(words []string) bool {
	outside := func(word string) bool { return path.IsAbs(word) || word[0] == '~' || strings.HasPrefix(word, "../") }
	if len(words) == 0 || slices.ContainsFunc(words[1:], outside) {
		return false
	}
	if module := slices.Index(words, "-m"); module > 0 && module+1 < len(words) {
		top, _, _ := strings.Cut(words[module+1], ".")
		return slices.ContainsFunc(s.Files, func(f *File) bool {
			return strings.Contains("/"+strings.TrimSuffix(f.Path, ".py")+"/", "/"+top+"/")
		})
	}
	return slices.Contains(projectRunners, path.Base(words[0])) ||
		slices.ContainsFunc(s.Entries, func(e Entry) bool {
			return e.Name == words[0] && path.Base(e.Path) == "package.json"
		})
}

// fetched finds a launcher among a command's words, and the first operand after it.
func fetched(words []string) (source, name string) {
	operands := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word[0] == '-' })
	for i, word := range operands {
		program := programName(word)
		for _, row := range launchers {
			for command := range strings.SplitSeq(row.commands, ", ") {
				if rest, ok := strings.CutPrefix(command+" ", program+" "); ok {
					verbs := strings.Fields(rest)
					// An option's value may stand before the verbs, as in docker --context x run.
					for at := i + 1; at <= min(i+3, len(operands)-len(verbs)); at++ {
						if slices.Equal(operands[at:at+len(verbs)], verbs) {
							next := operands[at+len(verbs):]
							return row.scheme, strings.Join(next[:min(len(next), 1)], "")
						}
					}
				}
			}
		}
	}
	return "", ""
}
