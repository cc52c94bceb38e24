package credential

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zalando/go-keyring"

	"github.com/airlock/airlock/internal/base/textfile"
)

// Keychain is an item of macOS's keychain, or of the Secret Service on Linux.
func Keychain(service, account string) Source {
	return func() (Secret, error) {
		token, err := keyring.Get(service, account)
		if err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return Secret{}, fmt.Errorf("cannot read %q from the keychain: %w", service, err)
		}
		return Secret{Token: strings.TrimSpace(token)}, nil
	}
}

// Netrc is a host's entry in the user's .netrc. The default entry is for no host in particular, and is never used.
func (e Environ) Netrc(host string) Source {
	return func() (found Secret, err error) {
		text, err := textfile.Read(cmp.Or(e.Get("NETRC"), filepath.Join(e.Get("HOME"), ".netrc")), maxFile)
		if errors.Is(err, fs.ErrNotExist) {
			return found, nil
		}
		here := false
		entries := regexp.MustCompile(`(?m)^\s*#.*|\b(machine|login|password|account)\s+("[^"]*"|\S+)|\bdefault\b`)
		for _, entry := range entries.FindAllStringSubmatch(string(text), -1) {
			switch key, value := entry[1], strings.Trim(entry[2], `"`); {
			case key == "machine" || entry[0] == "default":
				if found.Token != "" {
					return found, nil
				}
				here = strings.EqualFold(value, host) || strings.EqualFold(value, (&url.URL{Host: host}).Hostname())
			case here && key == "login":
				found.User = value
			case here && key == "password":
				found.Token = value
			}
		}
		return found, err
	}
}
