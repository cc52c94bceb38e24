package toolchain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
)

// installsDir holds one conda environment for each pin that needed one. The
// version is part of the name, so that a later layout can live beside it.
const installsDir = "toolchains/v1"

var errNotOffered = errors.New("conda-forge has no such version")

// insidePath returns where a sandbox sees an installed prefix. Conda writes
// this path into the files, so it must never change.
func insidePath(prefix string) string { return "/airlock/toolchains/" + filepath.Base(prefix) }

// installed returns the versions of l that Airlock has installed.
func (m Machine) installed(l *language) []Choice {
	var found []Choice
	for _, prefix := range matches(m.State, []string{installsDir + "/" + l.name + "-*"}) {
		if choice, ok := installedAt(l, prefix); ok {
			found = append(found, choice)
		}
	}
	return found
}

// installedAt reads the version from the name of conda's record of the package.
func installedAt(l *language, prefix string) (Choice, bool) {
	for _, record := range matches(prefix, []string{"conda-meta/" + l.packages[0] + "-*.json"}) {
		text, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(record), l.packages[0]+"-"), "-")
		if v, _, ok := parseVersion(text); ok {
			return Choice{Language: l.name, Version: v.String(), From: fromConda, version: v, prefix: prefix}, true
		}
	}
	return Choice{}, false
}

// install brings a version for p, once. If conda-forge lacks it, the newest of
// the same series will do.
func (m Machine) install(ctx context.Context, p pin) (Choice, error) {
	l := p.language
	digest := sha256.Sum256(fmt.Append(nil, p.fits))
	prefix := filepath.Join(m.State, installsDir, fmt.Sprintf("%s-%x", l.name, digest[:4]))
	if choice, ok := installedAt(l, prefix); ok {
		return choice, nil
	}
	if m.NoInstall {
		return Choice{}, hint.New("installing is turned off",
			"remove install = false from [run] in the settings")
	}
	micromamba := m.findMicromamba()
	if micromamba == "" {
		return Choice{}, hint.New("Airlock installs languages with micromamba, which is not on PATH",
			"get it as https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html says, "+
				"and run again")
	}
	ctx, cancel := context.WithTimeout(ctx, installPatience)
	defer cancel()
	report := func(done, total int) {
		if m.Progress != nil {
			m.Progress(Progress{p.String(), done, total})
		}
	}
	report(0, 0)
	lock, err := lockInstalls(ctx, filepath.Dir(prefix))
	if err != nil {
		return Choice{}, err
	}
	defer lock.Close()
	if choice, ok := installedAt(l, prefix); ok { // another run was quicker
		return choice, nil
	}

	job := installation{
		micromamba: micromamba, work: filepath.Join(filepath.Dir(prefix), ".work"), prefix: prefix, home: m.Home,
		report: report,
	}
	defer os.RemoveAll(job.work)
	var series version
	copy(series[:], p.fits[0].from[:l.series])
	// One span at a time: micromamba gives "," and "|" another precedence than conda does.
	for _, s := range slices.Compact(append(slices.Clone(p.fits), span{series, series.after(l.series)})) {
		if err = job.run(ctx, l, s); !errors.Is(err, errNotOffered) {
			break
		}
	}
	if err != nil {
		return Choice{}, err
	}
	choice, ok := installedAt(l, prefix)
	if !ok {
		return Choice{}, hint.Wrap(fmt.Errorf("micromamba left no %s in %q", l.name, prefix),
			"remove that folder and run again")
	}
	return choice, nil
}

// findMicromamba skips entries on PATH that are relative or in the project, through
// which a project could have a program of its own run outside.
func (m Machine) findMicromamba() string {
	path := slices.DeleteFunc(filepath.SplitList(m.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || withinAny(fspath.Resolved(dir), m.Private)
	})
	for _, dir := range path {
		if program := filepath.Join(dir, "micromamba"); isProgram(program) {
			return program
		}
	}
	if program := m.Getenv("MAMBA_EXE"); filepath.IsAbs(program) && isProgram(program) { // set by its shell hook
		return program
	}
	return ""
}

// lockInstalls waits for its turn to install in dir.
func lockInstalls(ctx context.Context, dir string) (*filelock.Lock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.Folder(dir).Poll(ctx, filelock.Exclusive)
	if err != nil {
		return nil, fmt.Errorf("cannot get a turn to install: %w", err)
	}
	return lock, nil
}
