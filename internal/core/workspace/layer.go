package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// The runs of a large project share one base: a stack of layers, each an
// immutable folder with what had changed in the project when it was made. A run
// sees them through an overlay, and has only its own changes.
//
// A project's folder in Options.Bases holds, for each layer, the folder ID, the
// manifest ID.manifest of the stack up to it, the record ID.json, and in ID.users
// a link to each workspace that stands on it. The link "top" names the newest.
const topLink = "top"

// A layerRecord is ID.json. It is written last, so a layer without one is debris.
type layerRecord struct {
	// Stack names the layer and those below it, and Bytes is what each holds.
	Stack []string `json:"stack"`
	Bytes []int64  `json:"bytes"`
	// Boot is when the files were last known to be whole. Nothing in a layer is synced.
	Boot string `json:"boot"`
}

func readLayer(slot, id string) (record layerRecord, err error) {
	data, err := os.ReadFile(filepath.Join(slot, id+".json"))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && (len(record.Stack) == 0 || len(record.Bytes) != len(record.Stack)) {
		err = errBadManifest
	}
	return record, err
}

func (r layerRecord) write(slot string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(filepath.Join(slot, r.Stack[0]+".json"), data, 0o600)
}

func (r layerRecord) paths(slot string) (paths []string) {
	for _, id := range r.Stack {
		paths = append(paths, filepath.Join(slot, id))
	}
	return paths
}

// manifest returns what the stack holds, which for no layers is nothing.
func (r layerRecord) manifest(slot string) (*node, error) {
	if len(r.Stack) == 0 {
		return new(node), nil
	}
	top, _, err := readManifest(filepath.Join(slot, r.Stack[0]+".manifest"))
	if err == nil {
		bindLayers(top, r.paths(slot))
	}
	return top, err
}

func (t *tree) layerPaths() (paths []string) {
	for _, layer := range t.Layers {
		paths = append(paths, filepath.Join(t.dir, string(layer)))
	}
	return paths
}

func layerID(pack store.Pack) string { return fmt.Sprintf("%016x", uint64(pack)) }

// bindLayers tells each file of a manifest that lies in one of the layers where it is.
func bindLayers(top *node, layers []string) {
	roots := map[store.Pack]string{}
	for _, path := range layers {
		id, _ := strconv.ParseUint(filepath.Base(path), 16, 64) // else its files cannot be read
		roots[store.Pack(id)] = path
	}
	var visit func(name string, dir *node)
	visit = func(name string, dir *node) {
		var last store.Blob
		for _, n := range dir.children {
			switch {
			case n.Shape.isFolder():
				visit(name+"/"+n.base, n)
			case n.Blob.Pack.IsFolder():
				if n.Blob.Pack != last.Pack {
					last = store.Blob{Pack: n.Blob.Pack, Dir: roots[n.Blob.Pack] + name}
				}
				n.Blob.Dir, n.Blob.Name = last.Dir, n.base
			}
		}
	}
	if len(layers) > 0 {
		visit("", top)
	}
}

// isLarge reports whether a folder is worth sharing. It looks no further than it must.
func isLarge(dir string) bool {
	var entries int
	var size int64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entries++; entry != nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		if entries >= largeEntries || size >= largeBytes {
			return fs.SkipAll
		}
		return nil
	})
	return entries >= largeEntries || size >= largeBytes
}

// share brings the project's base up to date, and puts the tree on it.
func (w *Workspace) share(ctx context.Context, t *tree, meter *meter) ([]Skip, error) {
	slot := cacheSlot(w.options.Bases, string(t.Source))
	lock, err := lockBase(ctx, slot)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	stack, top := newestStack(ctx, slot)
	f := w.newFiller(ctx, t, meter)
	now := top.clone()
	skipped, err := f.finish(f.top(now))
	if err != nil {
		return nil, err
	}
	if f.learned.Load() || deltaOf(top, now) != nil {
		var more []Skip
		if stack, more, err = f.addLayer(ctx, slot, stack, top, now); err != nil {
			return nil, err
		}
		skipped = append(skipped, more...)
		defer sweepBase(slot, true)
	}
	t.base, t.start = now, now
	stamp := time.Now()
	return skipped, errors.Join(t.standOn(stack.paths(slot)), os.Chtimes(slot, stamp, stamp))
}

// lockBase holds a project's folder of layers, and makes it if it must.
func lockBase(ctx context.Context, slot string) (*filelock.Lock, error) {
	for {
		if err := os.MkdirAll(slot, 0o700); err != nil {
			return nil, err
		}
		if lock, err := filelock.Removable(slot).Wait(ctx, filelock.Exclusive); !errors.Is(err, fs.ErrNotExist) {
			return lock, err
		}
	}
}

// standOn makes some layers the tree's base, and keeps them from being freed.
func (t *tree) standOn(layers []string) error {
	t.Layers = nil
	for _, path := range layers {
		relative, err := filepath.Rel(t.dir, path)
		if err != nil {
			return err
		}
		t.Layers = append(t.Layers, rawPath(relative))
	}
	users := layers[0] + ".users"
	back, err := filepath.Rel(users, t.dir)
	return errors.Join(err, os.MkdirAll(users, 0o700),
		os.Symlink(back, filepath.Join(users, strconv.FormatUint(rand.Uint64(), 36))),
		os.Link(layers[0]+".manifest", t.manifestPath()))
}

// newestStack returns the layers that the last run of a project used, and what
// they hold. Any that cannot be trusted are as none.
func newestStack(ctx context.Context, slot string) (layerRecord, *node) {
	id, _ := os.Readlink(filepath.Join(slot, topLink))
	stack, err := readLayer(slot, id)
	var top *node
	if err == nil {
		top, err = stack.manifest(slot)
	}
	if err == nil && (stack.Boot != bootID() || stack.Boot == "") {
		blobs := store.At(slot)
		defer blobs.Close()
		top.each(func(n *node) { err = cmp.Or(err, ctx.Err(), blobs.Verify(n.Blob)) })
		if stack.Boot = bootID(); err == nil {
			err = stack.write(slot)
		}
	}
	if err != nil {
		return layerRecord{}, new(node)
	}
	return stack, top
}

func makeForSandbox(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	uid, gid := sandbox.Owner()
	return os.Lchown(dir, uid, gid)
}
