package pin

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// A Store keeps pins in the state folder, one file each.
type Store struct{ dir string }

// StoreIn returns the pins in a state folder.
func StoreIn(stateDir string) *Store { return &Store{filepath.Join(stateDir, "audit", "pins")} }

func (s *Store) stem(path string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(path))))
}

// Home returns the folder that a watched server has for its home. It outlasts the pin.
func (s *Store) Home(path string) string { return s.stem(path) + ".home" }

// Has reports whether a path has a pin, readable or not.
func (s *Store) Has(path string) bool {
	_, err := os.Lstat(s.stem(path) + ".json")
	return err == nil
}

// Get returns a path's pin, or nil if it has none.
func (s *Store) Get(path string) (*Pin, error) {
	file := s.stem(path) + ".json"
	data, err := textfile.Read(file, maxPin)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var p *Pin
	if err == nil {
		p, err = parse(data, path)
	}
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot read the pin of %q in %q: %w", path, file, err),
			"update Airlock, or pin it again with airlock audit --pin")
	}
	return p, nil
}

func parse(data []byte, path string) (*Pin, error) {
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	if head.Version != version {
		return nil, fmt.Errorf("it is of format %d, and this Airlock reads %d", head.Version, version)
	}
	p := new(Pin)
	if err := json.Unmarshal(data, p); err != nil {
		return nil, err
	}
	if p.Path != string([]rune(path)) || p.Files == nil { // as JSON has a path that is not UTF-8
		return nil, errors.New("it is for another path, or lists no files")
	}
	p.Path = path
	return p, nil
}

// Around returns the pin of the path or of the nearest folder above it, or nil.
func (s *Store) Around(path string) (*Pin, error) {
	for ; !s.Has(path); path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return nil, nil
		}
	}
	return s.Get(path)
}

// Put stores a pin, in place of any for its path.
func (s *Store) Put(p *Pin) error {
	data, err := json.Marshal(p)
	if err == nil {
		err = os.MkdirAll(s.dir, 0o700)
	}
	if err == nil {
		err = atomicfile.Write(s.stem(p.Path)+".json", append(data, '\n'), 0o600)
	}
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot store the pin: %w", err), "check that %q can be written", s.dir)
	}
	return nil
}

// Remove forgets a path's pin.
func (s *Store) Remove(path string) error { return os.Remove(s.stem(path) + ".json") }
