package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyAbandonedFoldersArePruned(t *testing.T) {
	parent := t.TempDir()
	inUse, err1 := In(parent)
	abandoned, err2 := In(parent)
	young, err3 := In(parent)
	other := filepath.Join(parent, "other")
	if err := errors.Join(err1, err2, err3, abandoned.lock.Close(), young.lock.Close(), os.Mkdir(other, 0o700)); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{filepath.Dir(inUse.Dir), filepath.Dir(abandoned.Dir), other} {
		if err := os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	next, err := In(parent)
	if err := errors.Join(err, next.Close()); err != nil {
		t.Fatal(err)
	}
	for dir, stays := range map[string]bool{inUse.Dir: true, young.Dir: true, other: true, abandoned.Dir: false, filepath.Dir(next.Dir): false} {
		if _, err := os.Stat(dir); stays != (err == nil) {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
