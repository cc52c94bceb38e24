package share

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// minOpaque is the length from which letters mixed with digits are taken for a
// token, whatever the variable is called.
const minOpaque = 12

// Redactor returns what keeps the secrets among NAME=VALUE entries out of records.
func Redactor(env []string) *timeline.Redactor {
	redactor := new(timeline.Redactor)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		for _, secret := range Secrets(name, value) {
			redactor.Add(name, secret)
		}
	}
	return redactor
}

// Secrets returns the parts of a variable's value that must not be stored. The
// path of a key and the host of a database are none, and the timeline needs them.
func Secrets(name, value string) []string {
	if value == "true" || value == "false" || filepath.IsAbs(value) && exists(value) {
		return nil
	}
	var found []string
	words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;|", r) })
	if slices.ContainsFunc(words, isURL) {
		for _, word := range words {
			found = append(found, secretsOfURL(name, word)...)
		}
		return found
	}
	if secrets.Likely(name, value) || isOpaque(value) {
		return []string{strings.TrimSpace(value)}
	}
	for _, word := range words { // flags or a connection string, as in password=…
		if key, setting, ok := strings.Cut(word, "="); ok && secrets.Likely(key, setting) {
			found = append(found, setting)
		}
	}
	return found
}

func isURL(word string) bool { return strings.Contains(word, "://") }

func secretsOfURL(name, word string) []string {
	_, rest, _ := strings.Cut(word, "://")
	address, err := url.Parse("//" + rest)
	if !isURL(word) || err != nil {
		if secrets.Likely(name, word) || strings.Contains(word, "@") || isOpaque(word) {
			return []string{word}
		}
		return nil
	}
	var found []string
	if password, ok := address.User.Password(); ok {
		login, _, _ := strings.Cut(rest, "@")
		_, written, _ := strings.Cut(login, ":")
		found = append(found, password, written)
	}
	// Webhooks and private registries carry a token as the user, or in the path.
	for _, part := range append(strings.Split(address.Path, "/"), address.User.Username()) {
		if isOpaque(part) || secrets.Likely("", part) {
			found = append(found, part)
		}
	}
	for key, values := range address.Query() {
		for _, value := range values {
			if isOpaque(value) || secrets.Likely(key, value) {
				found = append(found, value)
			}
		}
	}
	return found
}

// isOpaque reports whether text looks drawn at random. A version, a model or a
// target such as x86_64-unknown-linux-gnu does not: its words are short.
func isOpaque(text string) bool {
	if strings.ContainsAny(text, " \t") || filepath.IsAbs(text) && exists(filepath.Dir(text)) {
		return false
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("-_./:=", r) })
	return strings.ContainsAny(text, "0123456789") && strings.ToUpper(text) != strings.ToLower(text) &&
		slices.ContainsFunc(words, func(word string) bool { return len(word) >= minOpaque })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
