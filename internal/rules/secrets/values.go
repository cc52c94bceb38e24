// Package secrets guesses what is secret: variables and settings by their name
// and shape, and a project's files by their name and first bytes.
//
// It is a guess in both directions. No wall rests on it; it decides only what
// is masked in a copy, and what is left out of a copy or a record.
package secrets

import (
	"slices"
	"strings"
)

// secretWords end the names of secrets, as in GITHUB_TOKEN or apiKey.
var secretWords = []string{
	"key", "token", "secret", "password", "passwd", "pass", "pwd", "credential", "credentials", "auth",
	"authorization", "cookie", "dsn",
}

// tokenPrefixes start the tokens of well-known services.
var tokenPrefixes = []string{
	"sk-", "sk_live_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "npm_", "xoxb-", "xoxp-", "AKIA", "AIza",
	"hf_", "eyJ",
}

// minToken is shorter than any token with one of those prefixes.
const minToken = 20

// Likely reports whether a variable or setting looks like a secret.
func Likely(name, value string) bool {
	return value != "" && isSecretName(name) || holdsToken(value) || holdsURLPassword(value)
}

func isSecretName(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "secret") ||
		slices.ContainsFunc(secretWords, func(word string) bool { return strings.HasSuffix(name, word) })
}

func holdsToken(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return strings.ContainsRune(" \t\r\n\"'=:,/@",
			r)
	}) {
		random := len(word) >= minToken && strings.ContainsAny(word, "0123456789")
		if random && slices.ContainsFunc(tokenPrefixes, func(prefix string) bool {
			return strings.HasPrefix(word,
				prefix)
		}) {
			return true
		}
	}
	return false
}

// holdsURLPassword reports whether text has a URL like scheme://user:password@host.
func holdsURLPassword(text string) bool {
	for _, rest := range strings.Split(text, "://")[1:] {
		if end := strings.IndexAny(rest, "/ \t\r\n"); end >= 0 {
			rest = rest[:end]
		}
		if user, _, found := strings.Cut(rest, "@"); found && strings.Contains(user, ":") {
			return true
		}
	}
	return false
}
