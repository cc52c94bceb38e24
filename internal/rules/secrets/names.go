package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// codeWords end the names of secrets that may be mere numbers.
	codeWords = []string{"pin", "pw", "passphrase", "passcode"}
	// suspectWords end a word in names whose values are masked unless they are numbers, addresses or paths.
	suspectWords = []string{
		"key", "token", "pass", "password", "pwd", "auth", "cred", "credential", "secret",
		"salt", "pepper", "private", "signing", "signature", "seed", "mnemonic",
	}
	// descriptions end the names of what is said about a secret.
	descriptions = []string{
		"algorithm", "audience", "backend", "dir", "domain", "enabled", "file", "header", "host", "issuer",
		"method", "mode",
		"name", "path", "port", "prefix", "provider", "realm", "region", "scope", "type", "uri", "url", "user",
		"username",
	}
	nameWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })
)

// wordsOf splits a name in any style into its words, in lower case and in the singular.
func wordsOf(name string) []string {
	words := nameWord().FindAllString(name, -1)
	for i, word := range words {
		if words[i] = strings.ToLower(word); !strings.HasSuffix(words[i], "ss") {
			words[i] = strings.TrimSuffix(words[i], "s")
		}
	}
	return words
}

func endsIn(name string, list []string) bool {
	words := wordsOf(name)
	return len(words) > 0 && slices.Contains(list, words[len(words)-1])
}

func isDescription(name string) bool { return endsIn(name, descriptions) }

// holdsSecrets reports whether all that lies below a name is likely to be secret.
func holdsSecrets(name string) bool {
	return !isDescription(name) && slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return slices.ContainsFunc(suspectWords, func(suspect string) bool { return strings.HasSuffix(word, suspect) })
	})
}

// isSecret judges a value by its name, which is empty in a list, and by whether it lies within a secret.
func isSecret(name, value string, inherited bool) bool {
	if forms().plain.MatchString(value) {
		return false
	}
	harmless := strings.Trim(strings.TrimRight(value, "smhd"), "0123456789.") == "" && value[0] <= '9' ||
		strings.Contains(value, "://") ||
		strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
	return isSecretName(name) || endsIn(name, codeWords) ||
		!harmless && (holdsSecrets(name) || inherited && !isDescription(name))
}
