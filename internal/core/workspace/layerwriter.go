package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// worthKeeping returns the lower part of a stack on which a new layer is to lie.
// The rest is copied into that layer again: what is small, so that the stack
// stays low, and what is mostly dead, so that it can be freed.
func (r layerRecord) worthKeeping(now *node) layerRecord {
	live := map[string]int64{}
	now.each(func(n *node) {
		if n.Blob.Pack.IsFolder() {
			live[layerID(n.Blob.Pack)] += n.Blob.Size + fileCost
		}
	})
	above := int64(0)
	for i, id := range r.Stack {
		if above += live[id]; live[id] < r.Bytes[i]/2 && r.Bytes[i]-live[id] > above ||
			len(r.Stack)-i >= maxLayers || above < smallLayer && i < len(r.Stack)-1 {
			return layerRecord{Stack: r.Stack[i+1:], Bytes: r.Bytes[i+1:]}.worthKeeping(now)
		}
	}
	return r
}

// addLayer makes the layer that turns a stack, which holds top, into now.
func (f *filler) addLayer(
	ctx context.Context, slot string, stack layerRecord, top, now *node,
) (layerRecord, []Skip, error) {
	kept := stack.worthKeeping(now)
	if len(kept.Stack) < len(stack.Stack) {
		var err error
		if top, err = kept.manifest(slot); err != nil {
			kept, top = layerRecord{}, new(node)
		}
	}
	pack := store.Pack(rand.Uint64()&^1 | 2)
	id := layerID(pack)
	var size atomic.Int64
	home, err := openTop(slot, true)
	if err != nil {
		return stack, nil, err
	}
	defer home.Close()
	f.walker, f.out = newWalker(ctx), newCopyWriter(nil)
	r := restorer{f.walker, f.out, func(dir *folder, name string, n *node) error {
		err := f.copyIn(dir, name, n)
		if err != nil {
			if err = f.unreadable(name, err); err == nil {
				*n = node{base: n.base}
				if _ = dir.Remove(n.base); top.find(name) != nil {
					err = dir.whiteOut(n.base)
				}
			}
			return err
		}
		n.Blob.Pack = pack
		size.Add(n.Blob.Size + fileCost)
		f.meter.count(n.Blob.Size)
		return nil
	}}
	skipped, err := r.finish(r.folder(home, id, "", cmp.Or(deltaOf(top, now), &node{entry: now.entry})))
	now.each(func(n *node) {
		n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.Shape == absent })
	})
	added := layerRecord{append([]string{id}, kept.Stack...), append([]int64{size.Load()}, kept.Bytes...), bootID()}
	bindLayers(now, added.paths(slot))
	var encoded bytes.Buffer
	if err = firstError(err, encodeManifest(&encoded, now, bootID())); err == nil {
		err = errors.Join(home.WriteFile(id+".manifest", encoded.Bytes(), 0o600), added.write(slot))
	}
	if err != nil {
		return stack, nil, errors.Join(err, removeLayer(slot, id))
	}
	_ = home.Remove(topLink) // there may be none
	return added, skipped, home.Symlink(id, topLink)
}

// copyIn copies one of the user's files into a layer, and notes in n what it had.
func (f *filler) copyIn(dir *folder, name string, n *node) (err error) {
	path := filepath.Join(string(f.tree.Source), name)
	stored := func(data []byte) { n.Blob = store.Blob{Digest: sha256.Sum256(data), Size: int64(len(data))} }
	if n.Shape.isLink() {
		target, err := os.Readlink(path)
		if stored([]byte(target)); err != nil {
			return firstError(ignoring(err, syscall.EINVAL), errReplaced)
		}
		return f.out.link(dir, n, target)
	}
	data, rewritten := f.rewritten[n]
	if !rewritten && n.seen == (stamp{}) { // it was rewritten into a layer that is not kept
		blobs := store.At("")
		defer blobs.Close()
		if data, err = blobs.Read(n.Blob); err != nil {
			return err
		}
		rewritten = true
	}
	if rewritten {
		stored(data)
		return f.out.create(dir, n, func(dst *os.File) error {
			_, err := dst.Write(data)
			return err
		})
	}
	src, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return firstError(err, errReplaced)
	}
	if !n.seen.matches(info) { // it has changed since the walk
		n.modified, n.source, n.seen = info.ModTime().UnixNano(), stamp{}, stampOf(info)
	}
	return f.out.create(dir, n, func(dst *os.File) (err error) {
		n.Blob, err = store.Copy(dst, src, info.Size())
		return err
	})
}

func ignoring(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
