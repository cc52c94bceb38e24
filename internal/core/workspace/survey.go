package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/airlock/airlock/internal/rules/risk"
)

// A survey sees one of the user's folders as it will be once the steps planned
// so far have been made.
type survey struct {
	top      *folder
	listings map[string][]string // of the real folders that have been read
	removed  map[string]bool
	vacated  map[string]bool // the folded names of the removed
	made     map[string]bool // folders
}

func newSurvey(top *folder) *survey {
	return &survey{top, map[string][]string{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

func (s *survey) remove(name string) { s.removed[name], s.vacated[risk.Fold(name)] = true, true }

// look returns what is at a name, or nil. It is a clash if a link or a file is
// on the way there.
func (s *survey) look(name string) (fs.FileInfo, error) {
	dir, base := split(name)
	bases, there, err := s.listing(dir)
	if err != nil || !there || s.removed[name] {
		return nil, err
	}
	_, listed := slices.BinarySearch(bases, base)
	if !listed && s.vacated[risk.Fold(name)] {
		return nil, nil // a rename that changes only the spelling
	}
	var found fs.FileInfo
	err = s.top.at(name, func(_ *folder, info fs.FileInfo) error {
		found = info
		return nil
	})
	if isGone(err) {
		return nil, nil
	}
	if listed || err != nil {
		return found, err
	}
	// The file system folds case or normalises names, and has found another file.
	return nil, clash(fmt.Sprintf("this file system takes %q for another file that is there, spelled differently",
		name))
}

// listing returns a folder's real entries, and whether it is on the disk.
func (s *survey) listing(name string) ([]string, bool, error) {
	if s.removed[name] || s.made[name] {
		return nil, false, nil
	}
	if bases, ok := s.listings[name]; ok {
		return bases, true, nil
	}
	if name != "" {
		info, err := s.look(name)
		if info == nil {
			return nil, false, err
		}
		if !info.IsDir() {
			return nil, false, clash(fmt.Sprintf("%q is a link or a file, and Airlock follows no link", name))
		}
	}
	dir, err := s.top.descend(name)
	if err != nil {
		return nil, false, err
	}
	defer dir.Close()
	bases, err := dir.names()
	if err != nil {
		return nil, false, err
	}
	s.listings[name] = bases
	return bases, true, nil
}

// isSpelled reports whether a name may be there just as it is written, and not
// as another that the file system takes for the same.
func (s *survey) isSpelled(name string) bool {
	dir, base := split(name)
	if dir != "" && !s.isSpelled(dir) {
		return false
	}
	bases, _, err := s.listing(dir)
	_, listed := slices.BinarySearch(bases, base)
	return listed || errors.Is(err, fs.ErrPermission)
}

// willBeEmpty reports whether all that a folder holds is being removed.
func (s *survey) willBeEmpty(name string) (bool, error) {
	bases, _, err := s.listing(name)
	return !slices.ContainsFunc(bases, func(base string) bool { return !s.removed[join(name, base)] }), err
}

// missingAbove returns the folders above a name that must be made, outermost
// first, and the nearest one that is on the disk.
func (s *survey) missingAbove(name string) (missing []string, anchor string) {
	for anchor = parent(name); anchor != ""; anchor = parent(anchor) {
		if _, there, _ := s.listing(anchor); there { // look has reported any error
			break
		}
		if !s.made[anchor] {
			missing = append(missing, anchor)
		}
	}
	slices.Reverse(missing)
	return missing, anchor
}
