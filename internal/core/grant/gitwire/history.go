package gitwire

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// maxQuestions bounds how often the server is asked about one push, and maxBases for how many commits' trees.
	maxQuestions, maxBases = 64, 256
	// maxSteps bounds the commits and tree entries that are looked at, over all of a push's refs.
	maxSteps = 50_000_000
)

// A History is the commits of a push, on top of those that the server has.
type History struct {
	remote *Remote
	store  *store
	// parents has each commit of the pack, and no other.
	parents          map[ID][]ID
	questions, steps int
}

// ReadHistory reads the pack of a push that adds commits.
func ReadHistory(push *Push, pack io.Reader, remote *Remote) (*History, error) {
	h := &History{remote: remote, store: newStore(len(push.Updates[0].New) / 2), parents: map[ID][]ID{}}
	if err := h.store.readPack(pack); err != nil {
		return nil, err
	}
	for id, e := range h.store.objects {
		if e.kind == commitType {
			_, h.parents[id] = parseCommit(e.data)
		}
	}
	return h, nil
}

// parseCommit reads the lines that git does: one tree, and the parents right after it.
func parseCommit(data []byte) (tree ID, parents []ID) {
	key := "tree "
	for text := range bytes.Lines(data) {
		id, ok := strings.CutPrefix(strings.ToLower(strings.TrimSuffix(string(text), "\n")), key)
		if !ok || !isID(id) || !bytes.HasPrefix(text, []byte(key)) {
			break
		}
		if key = "parent "; tree == "" {
			tree = ID(id)
		} else {
			parents = append(parents, ID(id))
		}
	}
	return tree, parents
}

// walk visits the pack's commits from tip on, and goes on to the parents of those
// for which visit returns true. It returns the commits outside the pack that it came to.
func (h *History) walk(tip ID, visit func(ID) bool) (bases []ID) {
	seen := map[ID]bool{tip: true}
	for queue := []ID{tip}; len(queue) > 0; queue = queue[1:] {
		parents, pushed := h.parents[queue[0]]
		if h.steps += 1 + len(parents); !pushed {
			bases = append(bases, queue[0])
		} else if visit(queue[0]) {
			for _, parent := range parents {
				if !seen[parent] {
					seen[parent], queue = true, append(queue, parent)
				}
			}
		}
	}
	return bases
}

func (h *History) within(commits, tips []ID) bool {
	h.questions++
	return h.questions <= maxQuestions && len(commits) <= maxBases && h.remote.within(commits, tips)
}

// FastForwards reports whether an update is known to keep all that the ref has.
func (h *History) FastForwards(u Update) bool {
	if h.steps > maxSteps {
		return false
	}
	found := false
	bases := h.walk(u.New, func(id ID) bool {
		found = found || id == u.Old
		return !found
	})
	return found || slices.Contains(bases, u.Old) || h.within([]ID{u.Old}, bases)
}

// Changed returns the first of some files and folders that is changed by a commit
// which leads to tip and is on no branch or tag yet. With an error, it cannot tell.
func (h *History) Changed(tip ID, paths []string) (changed string, err error) {
	if h.steps > maxSteps {
		return "", errTooLarge
	}
	tips := h.remote.tips()
	added := false
	bases := h.walk(tip, func(ID) bool {
		added = true
		return true
	})
	if !h.within(bases, tips) {
		return "", errors.New("it builds on commits that are not known to be on a branch or a tag")
	}
	bases = slices.DeleteFunc(bases, func(id ID) bool { return h.store.objects[id] != nil })
	if added && len(bases) > 0 {
		if err := h.remote.fetch(bases, nil, true, h.store.readPack); err != nil {
			return "", fmt.Errorf("cannot fetch the commits that it builds on: %w", err)
		}
	}
	h.walk(tip, func(commit ID) bool {
		if changed != "" || err != nil {
			return false
		}
		path, failure := h.changedBy(commit, paths)
		if path == "" && failure == nil {
			return true
		}
		// A client that has not fetched for a while sends old commits again.
		if !h.within([]ID{commit}, tips) {
			changed, err = path, failure
		}
		return false
	})
	return changed, err
}

// changedBy returns a path that a commit has as none of its parents does.
func (h *History) changedBy(commit ID, paths []string) (string, error) {
	for _, path := range paths {
		own, err := h.lookUp(commit, path)
		inherited := len(h.parents[commit]) == 0 && own == ""
		for _, parent := range h.parents[commit] {
			theirs, failure := h.lookUp(parent, path)
			inherited = inherited || failure == nil && theirs == own
		}
		if err != nil || !inherited {
			return path, err
		}
	}
	return "", nil
}

var errUnknownTree = errors.New("one of its trees is not in it")

// lookUp returns the modes and ids at a path of a commit, as text to compare.
func (h *History) lookUp(commit ID, path string) (string, error) {
	e := h.store.objects[commit]
	if e == nil || e.kind != commitType {
		return "", errUnknownTree
	}
	tree, _ := parseCommit(e.data[:min(len(e.data), 100)])
	var found strings.Builder
	err := h.search(tree, path, &found)
	return found.String(), err
}

// search ignores case, and reads every entry, since a hostile tree can hold one name twice.
func (h *History) search(tree ID, path string, found *strings.Builder) error {
	e := h.store.objects[tree]
	if e == nil || e.kind != treeType {
		return errUnknownTree
	}
	wanted, below, deeper := strings.Cut(path, "/")
	for rest := e.data; len(rest) > 0; {
		head, after, _ := bytes.Cut(rest, []byte{0})
		mode, name, _ := bytes.Cut(head, []byte(" "))
		if len(after) < h.store.hashSize || bytes.ContainsRune(name, '/') {
			return errDamaged
		}
		if h.steps++; h.steps > maxSteps || found.Len() > 4096 {
			return errTooLarge
		}
		id := after[:h.store.hashSize]
		switch rest = after[len(id):]; {
		case !bytes.EqualFold(name, []byte(wanted)):
		case deeper && string(mode) == "40000" && string(name) == wanted:
			if err := h.search(ID(hex.EncodeToString(id)), below, found); err != nil {
				return err
			}
		default:
			fmt.Fprintf(found, "%s %x\n", head, id)
		}
	}
	return nil
}
