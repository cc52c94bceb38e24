package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	stored "github.com/airlock/airlock/internal/core/credential"
)

// document returns what the login's File holds, or the keychain in its place.
func (l Login) document(h host) (document, error) {
	if l.keychain != nil {
		secret, err := l.keychain()
		if err != nil && !l.orFile {
			return nil, err
		}
		var held document
		if secret.Token != "" && json.Unmarshal([]byte(secret.Token), &held) != nil {
			return nil, errors.New("what the keychain holds is not JSON")
		}
		if held != nil || !l.orFile {
			return held, nil
		}
	}
	return readDocument(h.source(l.File))
}

// claudeStored returns the logins that Claude Code keeps, which on macOS it does in the keychain.
func (d *draft) claudeStored() (subscription, console Login) {
	subscription, console = claudeSubscription, claudeConsole
	if runtime.GOOS != "darwin" {
		return subscription, console
	}
	suffix, account := "", d.getenv("USER")
	if moved := d.getenv(d.moved[".claude"]); moved != "" {
		suffix = fmt.Sprintf("-%.4x", sha256.Sum256([]byte(moved)))
	}
	subscription.keychain, subscription.orFile = stored.Keychain("Claude Code-credentials"+suffix, account), true
	key := stored.Cached(stored.Keychain("Claude Code"+suffix, account))
	console.key = func() (string, error) {
		secret, _ := key() // a keychain that is locked leaves the file
		inFile, err := claudeConsole.read(d.host)
		return cmp.Or(secret.Token, inFile.token), err
	}
	return subscription, console
}

// codexStored returns a login in auth.json as Codex keeps it under cli_auth_credentials_store.
func (d *draft) codexStored(login Login, store string) Login {
	if store == "keyring" || store == "auto" {
		home := filepath.Dir(d.source(codexAuth))
		resolved, _ := filepath.EvalSymlinks(home) // Codex too makes do with the path as it is
		account := fmt.Sprintf("cli|%.8x", sha256.Sum256([]byte(cmp.Or(resolved, home))))
		login.keychain, login.orFile = stored.Keychain("Codex Auth", account), store == "auto"
	}
	return login
}
