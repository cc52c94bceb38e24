package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/base/visible"
)

const baselineVersion = 1

// A Baseline is a file of acceptances that a team commits. It is only ever named
// by the user: one that lies in an artifact is a file like any other.
type Baseline struct {
	// Records makes it, and not the state folder, take new acceptances.
	Records bool

	path string
	file baselineFile
}

// baselineFile is the stored format, which docs/formats/audit.md describes.
type baselineFile struct {
	Version  int             `json:"version"`
	Accepted []baselineEntry `json:"accepted"`
}

// A baselineEntry has more than the digest for the sake of whoever reviews the file.
type baselineEntry struct {
	Digest  string       `json:"digest"`
	Rule    finding.Rule `json:"rule"`
	Path    string       `json:"path"`
	Line    int          `json:"line"`
	Message string       `json:"message"`
}

// ReadBaseline reads the file at path, which need not exist yet if create is set.
func ReadBaseline(path string, create bool) (*Baseline, error) {
	b := &Baseline{path: path, file: baselineFile{baselineVersion, []baselineEntry{}}}
	data, err := textfile.Read(path, maxBaseline)
	if errors.Is(err, fs.ErrNotExist) && !create {
		return nil, hint.Wrap(fmt.Errorf("the baseline %q does not exist", path),
			"--baseline FILE --accept DIGEST makes one")
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return b, nil
	}
	if b.file.Version = 0; err == nil { // so that another kind of file is never overwritten
		err = json.Unmarshal(data, &b.file)
	}
	if err == nil && b.file.Version != baselineVersion {
		err = fmt.Errorf("it is of format %d, and this Airlock reads %d", b.file.Version, baselineVersion)
	}
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot read the baseline %q: %w", path, err),
			"restore it from version control, or update Airlock if a newer one wrote it")
	}
	return b, nil
}

func (b *Baseline) has(digest string) bool {
	return b != nil && slices.ContainsFunc(b.file.Accepted, func(e baselineEntry) bool { return e.Digest == digest })
}

// store writes the entries in order, so that a change is a small diff.
func (b *Baseline) store(ctx context.Context, f finding.Finding) error {
	path := fspath.Resolved(b.path)
	lock, err := filelock.Folder(filepath.Dir(path)).Wait(ctx, filelock.Exclusive)
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot write the baseline: %w", err), "check that its folder exists")
	}
	defer lock.Close()
	now, err := ReadBaseline(path, true) // another audit may have added to it
	if err != nil {
		return err
	}
	entries := slices.DeleteFunc(now.file.Accepted, func(e baselineEntry) bool { return e.Digest == f.Digest })
	if f.Accepted {
		entries = append(entries, baselineEntry{f.Digest, f.Rule, f.Path, f.Line, f.Message})
	}
	slices.SortFunc(entries, func(a, b baselineEntry) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Digest, b.Digest))
	})
	b.file.Accepted = entries
	data, _ := json.MarshalIndent(b.file, "", "  ") // plain data
	return atomicfile.Write(path, append(visible.JSON(data), '\n'), 0o644)
}
