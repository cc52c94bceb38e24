package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/rules/secrets"
)

const elfMagic = "\x7fELF"

// standInFile, in the state folder, holds standIn.
const standInFile = "toolchains/withheld-v1"

// standIn takes the place of a script with a secret, and tells whoever runs it.
const standIn = `#!/bin/sh
printf 'airlock: %s is not shown, because a secret is written in it\n' "$0" >&2
printf 'hint: move the secret to a variable, or show the script with --mount %s\n' "$0" >&2
exit 126
`

// holdsSecret reports whether path leads to text with a credential in it.
func holdsSecret(path string) bool { return secrets.InText(string(readRegular(path, maxScript))) }

// readRegular returns the text of a regular file of at most limit bytes, and
// nothing for any other. A link to a FIFO or a terminal cannot stall it.
func readRegular(path string, limit int64) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	var head [len(elfMagic)]byte
	if n, _ := file.ReadAt(head[:], 0); string(head[:n]) == elfMagic {
		return nil
	}
	text, _ := textfile.ReadFrom(file, path, limit)
	return text
}

// addScript shows one of [Machine.Scripts].
func (v *view) addScript(path string) {
	before, _, isPackaged := strings.Cut(path, "/node_modules/")
	if isPackaged && v.show(before+"/node_modules") || v.addLayout(filepath.Dir(path)) || v.showProgram(path) {
		v.follow(path)
	}
}

// screen withholds the scripts with secrets in a folder that is shown whole.
func (v *view) screen(dir string) {
	if v.looked["\x00"+dir] {
		return
	}
	v.looked["\x00"+dir] = true
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Type().IsRegular() && holdsSecret(path) {
			v.withhold(path)
		}
	}
}

// withhold covers a file that holds a secret.
func (v *view) withhold(path string) {
	v.mounts, v.covers = slices.DeleteFunc(v.mounts, at(path)), slices.DeleteFunc(v.covers, at(path))
	source := filepath.Join(v.State, standInFile)
	if isProgram(path) && (exists(source) || writeStandIn(source) == nil) {
		v.covers = append(v.covers, sandbox.Mount{Source: source, Target: path})
	} else {
		v.hide(path)
	}
}

func writeStandIn(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(path, []byte(standIn), 0o755)
}
