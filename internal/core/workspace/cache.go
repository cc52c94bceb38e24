package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// The cache has a slot for each folder that was copied: the manifest of a
// recent run, links to its packs, and perhaps the spare copy that goes with
// that manifest. It is only ever a saving, so its errors are not reported.
const (
	slotManifest = "manifest-2"
	slotSpare    = "spare"
)

func cacheSlot(cache, source string) string {
	sum := sha256.Sum256([]byte(source))
	return filepath.Join(cache, hex.EncodeToString(sum[:12]))
}

// lockSlot holds a slot for the caller until the result is closed. It fails if
// the slot was pruned during the wait, since another may have its name by now.
func lockSlot(path string) (*filelock.Lock, error) {
	return filelock.Removable(path).Wait(context.Background(), filelock.Exclusive)
}

// takeFromCache gives a new tree the slot's manifest, its packs and its spare.
func (t *tree) takeFromCache() {
	slot := string(t.Cache)
	lock, err := lockSlot(slot)
	if err != nil {
		return
	}
	defer lock.Close()
	top, boot, err := readManifest(filepath.Join(slot, slotManifest))
	if err != nil || boot == "" || boot != bootID() {
		// Nothing is synced on the way in, so a power cut may have damaged it.
		// The spare is still worth taking: filling empties it.
		top = new(node)
	}
	linked := map[store.Pack]bool{0: true}
	for _, pack := range packsWorthKeeping(slot, top) {
		err := os.Link(filepath.Join(slot, pack.FileName()), filepath.Join(t.dir, pack.FileName()))
		linked[pack] = err == nil
	}
	top.each(func(n *node) {
		if !linked[n.Blob.Pack] {
			n.Blob, n.source = store.Blob{}, stamp{}
		}
	})
	t.base = top
	t.reused = syscall.Rename(filepath.Join(slot, slotSpare), t.copyPath()) == nil
}

// packUse returns how many bytes of each pack a manifest refers to.
func packUse(top *node) map[store.Pack]int64 {
	use := map[store.Pack]int64{}
	top.each(func(n *node) { use[n.Blob.Pack] += n.Blob.Size })
	maps.DeleteFunc(use, func(pack store.Pack, _ int64) bool { return pack == 0 || pack.IsFolder() })
	return use
}

// packsWorthKeeping leaves out packs that are mostly dead, and all but the
// largest once there are many. What they held is stored afresh.
func packsWorthKeeping(dir string, top *node) []store.Pack {
	use := packUse(top)
	packs := slices.SortedFunc(maps.Keys(use), func(a, b store.Pack) int { return cmp.Compare(use[b], use[a]) })
	if len(packs) >= maxPacks {
		packs = packs[:maxPacks/2]
	}
	return slices.DeleteFunc(packs, func(pack store.Pack) bool {
		info, err := os.Lstat(filepath.Join(dir, pack.FileName()))
		return err != nil || use[pack] < info.Size()/4
	})
}

// giveToCache puts the tree's manifest in its slot, and its copy too if asked.
// A slot that has a spare is left as it is.
func (t *tree) giveToCache(withCopy bool) {
	slot := string(t.Cache)
	if slot == "" || os.MkdirAll(slot, 0o700) != nil {
		return
	}
	lock, err := lockSlot(slot)
	if err != nil {
		return
	}
	defer lock.Close()
	present, err := sortedNames(lock.File)
	if err != nil || slices.Contains(present, slotSpare) {
		return
	}
	wanted := map[string]bool{}
	for pack := range packUse(t.base) {
		name := pack.FileName()
		wanted[name] = true
		if !slices.Contains(present, name) && os.Link(filepath.Join(t.dir, name), filepath.Join(slot, name)) != nil {
			return
		}
	}
	// Renaming over the old manifest would make ext4 write the new one out at once.
	for _, name := range present {
		if name == slotManifest || strings.HasSuffix(name, store.PackSuffix) && !wanted[name] {
			_ = os.Remove(filepath.Join(slot, name))
		}
	}
	if os.Link(t.manifestPath(), filepath.Join(slot, slotManifest)) == nil && withCopy {
		_ = syscall.Rename(t.copyPath(), filepath.Join(slot, slotSpare))
	}
}

// Prune empties the cache of the projects that have not been run for a while.
// No run loses anything by it. It returns the bytes that are freed, or would be.
func Prune(cache string, unusedFor time.Duration, dryRun bool) (freed int64, err error) {
	slots, err := os.ReadDir(cache)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, slot := range slots {
		info, infoErr := slot.Info()
		if infoErr != nil || !slot.IsDir() || unusedFor > 0 && time.Since(info.ModTime()) < unusedFor {
			continue
		}
		path := filepath.Join(cache, slot.Name())
		if freed += DiskUse(path); dryRun {
			continue
		}
		if lock, lockErr := lockSlot(path); lockErr == nil {
			err = errors.Join(err, Remove(path), lock.Close())
		}
	}
	return freed, err
}
