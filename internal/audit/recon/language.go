package recon

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A Language says how a file or a code block is read.
type Language string

// The languages.
const (
	Markdown   Language = "markdown"
	Shell      Language = "shell"
	Python     Language = "python"
	JavaScript Language = "javascript"
	TypeScript Language = "typescript"
	Go         Language = "go"
	Ruby       Language = "ruby"
	PowerShell Language = "powershell"
	OtherCode  Language = "code"   // Perl, PHP, batch files and so on
	Recipe     Language = "recipe" // shell lines inside something else: a Makefile, a Dockerfile
	JSON       Language = "json"
	YAML       Language = "yaml"
	TOML       Language = "toml"
	Plain      Language = "text"
	Binary     Language = "binary"
)

// LanguageOf returns the language that goes by a file extension, a code block's
// tag or an interpreter's name, or "".
func LanguageOf(word string) Language {
	word = strings.ToLower(word)
	if strings.HasPrefix(word, "python") {
		return Python
	}
	switch word {
	case "md", "markdown", "mdc", "mdx":
		return Markdown
	case "sh", "bash", "zsh", "ksh", "dash", "ash", "shell", "console", "terminal", "command", "bats",
		"shell-session", "shellscript":
		return Shell
	case "py", "pyw", "pth", "uv":
		return Python
	case "js", "mjs", "cjs", "jsx", "javascript", "node", "nodejs":
		return JavaScript
	case "ts", "mts", "cts", "tsx", "typescript", "deno", "bun", "ts-node":
		return TypeScript
	case "go", "golang":
		return Go
	case "rb", "ruby", "rake", "gemspec":
		return Ruby
	case "ps1", "psm1", "powershell", "pwsh":
		return PowerShell
	case "pl", "perl", "php", "bat", "cmd", "lua", "rs", "fish", "vbs", "applescript", "osascript":
		return OtherCode
	case "makefile", "mk", "dockerfile", "containerfile", "justfile":
		return Recipe
	case "json", "jsonc", "ipynb":
		return JSON
	case "yaml", "yml":
		return YAML
	case "toml":
		return TOML
	case "txt", "rst":
		return Plain
	}
	return ""
}

func languageByName(name string) Language {
	base := path.Base(name)
	if LanguageOf(base) == Recipe {
		return Recipe
	}
	if base == ".envrc" {
		return Shell
	}
	return LanguageOf(strings.TrimPrefix(path.Ext(base), "."))
}

// shebang returns the words of a #! line, without env and its options.
func shebang(data []byte) []string {
	line, _, _ := bytes.Cut(data[:min(len(data), 256)], []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	rest, ok := bytes.CutPrefix(line, []byte("#!"))
	if !ok {
		return nil
	}
	words := strings.Fields(string(rest))
	if len(words) > 0 && path.Base(words[0]) == "env" {
		program := slices.IndexFunc(words[1:], func(word string) bool {
			return word[0] != '-' && !strings.Contains(word, "=")
		})
		return words[1+program:]
	}
	return words
}

func languageByShebang(data []byte, byName Language) Language {
	if words := shebang(data); len(words) > 0 {
		switch language := LanguageOf(path.Base(words[0])); {
		case language == JavaScript && byName == TypeScript:
			return byName
		case language != "":
			return language
		}
	}
	if byName == "" {
		return OtherCode
	}
	return byName
}

// IsProgram reports whether a bare word in the language names a variable, and is not text.
func (l Language) IsProgram() bool {
	return slices.Contains([]Language{Python, JavaScript, TypeScript, Go, Ruby, OtherCode}, l)
}

// interpreter returns the program that runs a file of the language, or nil.
func (l Language) interpreter() []string {
	switch l {
	case Shell:
		return []string{"bash"}
	case Python:
		return []string{"python3"}
	case JavaScript:
		return []string{"node"}
	case TypeScript:
		return []string{"node", "--experimental-strip-types"}
	case Go:
		return []string{"go", "run"}
	case Ruby:
		return []string{"ruby"}
	case PowerShell:
		return []string{"pwsh", "-File"}
	}
	return nil
}
