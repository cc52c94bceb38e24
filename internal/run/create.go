package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

func newID() string {
	var id [idBytes]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// create gives a record its folder, and an id unless it has a free one,
// and returns the run locked.
func create(stateDir string, record Record) (r *Run, release func(), err error) {
	runs := filepath.Join(stateDir, runsFolder)
	if err := os.MkdirAll(runs, 0o700); err != nil {
		return nil, nil, fmt.Errorf("cannot keep a run: %w", err)
	}
	if record.Name != "" {
		done, err := claimName(runs, record.Name)
		if err != nil {
			return nil, nil, err
		}
		defer done()
	}
	r = &Run{Record: record}
	for r.ID = cmp.Or(r.ID, newID()); ; r.ID = newID() {
		r.folder = filepath.Join(runs, r.ID)
		if err = os.Mkdir(r.folder, 0o700); !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot keep a run: %w", err)
	}
	// The lock comes before the record, so that no one sees the run as killed.
	lock, err := filelock.Folder(r.folder).Try(filelock.Exclusive)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("cannot lock the run: %w", err), os.Remove(r.folder))
	}
	uid, gid := sandbox.Owner()
	if err := errors.Join(os.Mkdir(r.home(), 0o700), os.Lchown(r.home(), uid, gid), r.save()); err != nil {
		lock.Close()
		return nil, nil, errors.Join(err, discard(r.folder))
	}
	return r, func() { lock.Close() }, nil
}

// claimName checks that a name is free, and keeps it so until done is called.
func claimName(runs, name string) (done func(), err error) {
	if err := checkName("run", name); err != nil {
		return nil, err
	}
	lock, err := filelock.Folder(runs).Wait(context.Background(), filelock.Exclusive)
	if err != nil {
		return nil, err
	}
	all, _, err := List()
	if i := slices.IndexFunc(all, func(r *Run) bool { return r.Name == name }); i >= 0 {
		err = hint.Wrap(fmt.Errorf("run %s is already called %q", all[i].ID, name),
			"choose another name, go on with airlock resume %s, or discard it with airlock rm %s", name, name)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return func() { lock.Close() }, nil
}

func checkName(kind, name string) error {
	unfit := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, unfit) || name[0] == '-' ||
		kind == "run" && isID(name) {
		return hint.Wrap(fmt.Errorf("a %s cannot be called %q", kind, name),
			"use up to %d letters, digits, dots, hyphens and underscores that do not look like a flag or an id",
			maxName)
	}
	return nil
}
