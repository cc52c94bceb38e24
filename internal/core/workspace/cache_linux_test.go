package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// openings counts this process's descriptors of a path.
func openings(path string) (count int) {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == path {
			count++
		}
	}
	return count
}

func TestTheLockOfAPrunedSlotDoesNotCountForItsSuccessor(t *testing.T) {
	cache := tempDir(t, "")
	slot := filepath.Join(cache, "slot")
	must(t, os.Mkdir(slot, 0o700))
	old, err := lockSlot(slot)
	must(t, err)
	pruned := make(chan error, 1)
	go func() {
		_, err := Prune(cache, 0, false)
		pruned <- err
	}()
	equal(t, true, testenv.Eventually(func() bool { return openings(slot) == 2 }))

	// While that prune waits, another removes the slot and a run begins to fill it anew.
	must(t, errors.Join(Remove(slot), os.Mkdir(slot, 0o700)))
	filling, err := lockSlot(slot)
	must(t, err)
	defer filling.Close()
	must(t, errors.Join(old.Close(), <-pruned))
	equal(t, true, exists(slot))
}
