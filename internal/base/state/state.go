// Package state finds the private folder in which Airlock keeps its key, its
// ledger and its runs.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/hint"
)

// Path returns where the state folder is, without making it: $AIRLOCK_HOME,
// else $XDG_STATE_HOME/airlock, else ~/.local/state/airlock.
func Path() (string, error) {
	if dir := os.Getenv("AIRLOCK_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	// The XDG specification says to ignore a relative path.
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "airlock"), nil
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state", "airlock"), nil
	}
	return "", hint.New("there is no place for Airlock's state, because HOME is not set",
		"set AIRLOCK_HOME to a private folder")
}

// Dir returns the state folder with links resolved, after making sure that it
// exists and that only its owner can enter it.
func Dir() (string, error) {
	dir, err := Path()
	if err != nil {
		return "", err
	}
	if err := makePrivate(dir); err != nil {
		return "", hint.Wrap(fmt.Errorf("cannot use %q for Airlock's state: %w", dir, err),
			"set AIRLOCK_HOME to a folder of your own")
	}
	return filepath.EvalSymlinks(dir)
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return err
	case info.Mode()&os.ModeSticky != 0:
		return errors.New("it is a folder that all users share")
	case info.Mode().Perm()&0o077 != 0:
		return os.Chmod(dir, 0o700)
	}
	return nil
}
