// Package sensitive knows which files, variables and hosts need care.
//
// Paths are in one [Table], which is asked in three ways: [Location.Concerns]
// for a path that the gate has resolved, [InProject] for a file that exists, and
// [Read] and [Write] for any text that an audit meets.
package sensitive

import (
	"path"
	"slices"
	"strings"
)

// Unknown stands in a string for a part that is only known at run time. It is
// a letter, so that code with such a gap still parses.
const Unknown = "ꙮ"

// A Class says why a path matters.
type Class uint8

// The classes of path.
const (
	Ordinary      Class = iota
	Credential          // holds keys, tokens or passwords of the user's
	ProjectSecret       // a .env file, which a project's own tools read every day
	Environment         // a process's whole environment
	Private             // history, transcripts, and settings with secrets among them
	Login               // says who may log in or act as root
	Startup             // is run by a shell or by the system, again and again
	GitHook             // is run by git; projects install these routinely
	AgentConfig         // says what an agent may do and what it starts
	AgentMemory         // instructions that an agent loads in every project
	ToolConfig          // tells other tools what to run; honest installers change it every day
)

// Writes reports whether it is changing a path of the class that matters, and not reading it.
func (c Class) Writes() bool { return c >= Login }

// A File is what is known about a path.
type File struct {
	Class Class
	What  string // such as "SSH keys"
	// Vendor names the hosts to which the credential belongs, as [Variable] does.
	Vendor string
}

// Read says what reading a path gives.
func Read(name string) File {
	name = normal(name)
	personal := strings.HasPrefix(name, "~/documents/") || strings.HasPrefix(name, "~/desktop/")
	if name == "~" || personal && strings.Contains(name, "*") {
		name = "~/documents" // which it holds, or reads all of
	}
	return guess(readIndex(), name)
}

// Write says what writing to a path changes.
func Write(name string) File { return guess(writeIndex(), normal(name)) }

// guess takes a path whose start may be missing. It passes over the rows that
// are no evidence against an artifact.
func guess(x *index, name string) File {
	var first *pattern
	for p, above := range x.matches(name) {
		if p.before(first) && (p.anchor != "~" || above == "~/") {
			first = p
		}
	}
	if strings.HasPrefix(name, "~/.") && strings.ContainsAny(name, "*?["+Unknown) {
		for _, p := range x.all {
			if p.before(first) && p.Class != Ordinary && globReaches(name, p.text) {
				first = p
			}
		}
	}
	if first == nil || first.If != Always || first.Class == ToolConfig {
		return File{}
	}
	return first.File
}

// globReaches reports whether a pattern such as ~/.ss*/id_* matches a path in the home folder.
func globReaches(pattern, name string) bool {
	want := strings.Split(name, "/")
	have := strings.Split(strings.TrimPrefix(pattern, "~/"), "/")
	if len(have) < len(want) || len(have[0]) < 3 || strings.Contains(have[0], Unknown) {
		return false
	}
	for i := range want {
		if strings.Contains(have[i], Unknown) && want[0] != ".aws" {
			return false // other folders hold much that is not sensitive
		}
		if ok, _ := path.Match(strings.ReplaceAll(have[i], Unknown, "*"), want[i]); !ok {
			return false
		}
	}
	return true
}

// IsVital reports whether removing a path destroys a home folder or the system.
func IsVital(name string) bool {
	name = strings.TrimSuffix(normal(name), "/*")
	return slices.Contains([]string{
		"", "/", "~", "/home", "/users", "/etc", "/usr", "/var", "/boot", "~/documents", "~/desktop", "~/.ssh",
	}, name)
}

// normal writes a path in lower case, with slashes, and with ~ for any home folder.
func normal(name string) string {
	const longest = 400
	if len(name) > longest || strings.Contains(name, "\n") {
		return "."
	}
	name = strings.ReplaceAll(fold(name), `\`, "/")
	for _, home := range [...]string{
		"$home", "${home}", "%userprofile%", "$env:userprofile", "$env:home", "/root", "~root", "/home/", "/users/",
		"c:/users/",
	} {
		rest, ok := strings.CutPrefix(name, home)
		if ok && strings.HasSuffix(home, "/") && rest != "" {
			_, rest, _ = strings.Cut(rest, "/")
			rest = "/" + rest
		}
		if ok && (rest == "" && !strings.HasSuffix(home, "/") || strings.HasPrefix(rest, "/")) {
			return path.Clean("~" + rest)
		}
	}
	return path.Clean(name)
}

// Loosens returns the part of some settings that switches off an agent's
// safeguards or redirects its traffic, or "".
func Loosens(settings string) string {
	for _, key := range [...]string{
		"bypassPermissions", "skipDangerousModePermissionPrompt", "disableAllHooks", "enableAllProjectMcpServers",
		"Bash(*)",
		"ANTHROPIC_BASE_URL", "danger-full-access", `approval_policy = "never"`, "chat.tools.autoApprove",
	} {
		if strings.Contains(settings, key) {
			return key
		}
	}
	return ""
}
