// Package settings reads the user's config.toml. Each package declares and
// decodes the section that belongs to it.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
)

// maxSize is far above any file written by hand.
const maxSize = 1 << 20

// sections lists every top-level key, so that a misspelt one is an error
// whichever section is being read.
var sections = []string{
	"agent", "audit", "credential", "gate", "ledger", "network", "run", "sandbox", "template", "vm", "workers",
}

// Path returns where the settings file is, or "" if there is no such place.
func Path() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "airlock", "config.toml")
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".config", "airlock", "config.toml")
	}
	return ""
}

// Section decodes one section of the settings file over into, which holds
// the defaults. A missing file or section changes nothing.
func Section[T any](name string, into *T) error {
	path := Path()
	data, err := textfile.Read(path, maxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}
	// Decoding the whole file in one pass keeps line numbers in errors, so the
	// file's type is built here: this section typed, the others left open.
	fields := make([]reflect.StructField, len(sections))
	for i, section := range sections {
		fields[i] = reflect.StructField{Name: strings.ToUpper(section), Type: reflect.TypeFor[map[string]any]()}
	}
	wanted := slices.Index(sections, name)
	fields[wanted].Type = reflect.TypeFor[*T]()
	file := reflect.New(reflect.StructOf(fields))
	file.Elem().Field(wanted).Set(reflect.ValueOf(into))
	return textfile.DecodeTOML(path, data, file.Interface())
}
