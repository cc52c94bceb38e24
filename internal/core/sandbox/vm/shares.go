package vm

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// shares is how the host's files reach a machine. They are gathered under
// [vmwire.ShareRoot] in QEMU's sandbox, and init mounts them at the same place.
//
// A kernel that is taken over sees all of a share. So whatever the layout hides
// or mounts over, such as a real project under /usr, is covered on the host too.
type shares struct {
	used    []vmwire.Share
	mounts  []sandbox.Mount // for QEMU's sandbox
	entries []wire.Entry    // for the guest, with their sources in the shares
}

func share(spec sandbox.Spec) (*shares, error) {
	entries, err := layout.Plan(spec)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, layout.IsHardware)
	for i, entry := range entries {
		if isShared(entry) {
			if entries[i].Source, err = resolve(entry.Source); err != nil {
				return nil, fmt.Errorf("the sandbox cannot mount %s: %w", entry.Source, err)
			}
		}
	}
	s := &shares{entries: entries}
	covers := covered(entries)
	s.export(vmwire.Share{Tag: "ro"}, wire.ReadOnly, sandbox.ReadOnly, covers)
	s.export(vmwire.Share{Tag: "rw", Writable: true}, wire.Writable, sandbox.Writable, covers)
	const processors = "/sys/devices/system/cpu" // the machine's own, which every kernel has
	s.entries = append(s.entries, wire.Entry{Kind: wire.ReadOnly, Source: processors, Target: processors})
	return s, nil
}

func isShared(e wire.Entry) bool { return e.Kind == wire.ReadOnly || e.Kind == wire.Writable }

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// export gathers the entries of one kind. A source inside another is reached
// through that one, because Linux wants one name for each folder of a mount.
func (s *shares) export(to vmwire.Share, kind wire.EntryKind, access sandbox.Access, covers []string) {
	var members []*wire.Entry
	for i := range s.entries {
		if s.entries[i].Kind == kind {
			members = append(members, &s.entries[i])
		}
	}
	slices.SortStableFunc(members, func(a, b *wire.Entry) int { return len(a.Source) - len(b.Source) })
	var roots []sandbox.Mount
	for _, entry := range members {
		at := slices.IndexFunc(roots, func(root sandbox.Mount) bool {
			return layout.Within(entry.Source, root.Source) && !slices.ContainsFunc(covers, func(cover string) bool {
				return layout.Within(entry.Source, cover) && layout.Within(cover, root.Source)
			})
		})
		if at < 0 {
			at = len(roots)
			target := vmwire.ShareRoot + "/" + to.Tag + "/" + strconv.Itoa(at)
			roots = append(roots, sandbox.Mount{
				Source: entry.Source, Target: target, Access: access, Lower: entry.Lower, NeedsLower: entry.NeedsLower,
			})
			entry.Lower = nil // the host lays them under the share
		}
		entry.Source = roots[at].Target + strings.TrimPrefix(entry.Source, roots[at].Source)
	}
	for _, root := range roots {
		for _, cover := range covers {
			if layout.Within(cover, root.Source) {
				s.mounts = append(s.mounts, sandbox.Mount{
					Target: root.Target + cover[len(root.Source):], Access: sandbox.Hidden,
				})
			}
		}
	}
	if len(roots) > 0 {
		s.used, s.mounts = append(s.used, to), append(s.mounts, roots...)
	}
}

// covered returns the host's paths that lie in a shared folder, and that the
// workload is shown nowhere.
func covered(entries []wire.Entry) []string {
	var covers []string
	for i, entry := range entries {
		at := holder(entries[:i], entry.Target)
		if at < 0 || !isShared(entries[at]) {
			continue
		}
		below, hides := entries[at], entry.Kind == wire.HiddenDir || entry.Kind == wire.HiddenFile
		if below.Kind == wire.Writable && !hides { // that is the sandbox's own
			continue
		}
		path, err := filepath.EvalSymlinks(below.Source + entry.Target[len(below.Target):])
		if err == nil && !slices.Contains(covers, path) && !isShown(entries, path, at) {
			covers = append(covers, path)
		}
	}
	return covers
}

// holder returns the index of the entry that a path inside lies on, or -1.
func holder(entries []wire.Entry, path string) int {
	for i, entry := range slices.Backward(entries) {
		if layout.Within(path, entry.Target) {
			return i
		}
	}
	return -1
}

// isShown reports whether any entry but one shows a path of the host's.
func isShown(entries []wire.Entry, path string, but int) bool {
	for i, entry := range entries {
		if i != but && isShared(entry) && layout.Within(path, entry.Source) && holder(entries,
			entry.Target+path[len(entry.Source):]) == i {
			return true
		}
	}
	return false
}
