// Package layout decides what a sandbox's file system holds. Every tier builds
// from the same list.
package layout

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// rootStandIn is the id inside when Airlock was started as root. Programs
// that see uid 0 expect to be able to do things that they cannot.
const rootStandIn = 1000

// InsideIDs returns the user and group that the workload sees itself as.
func InsideIDs() (uid, gid int) {
	if os.Geteuid() == 0 {
		return rootStandIn, rootStandIn
	}
	return os.Geteuid(), os.Getegid()
}

// Home returns the home folder inside.
func Home(spec sandbox.Spec) string { return cmp.Or(spec.Home, sandbox.Home) }

// Plan lists a sandbox's entries, each after those above it. Of two with one
// target, the later covers the earlier.
func Plan(spec sandbox.Spec) ([]wire.Entry, error) {
	own := basics(spec)
	var hidden []string
	for _, mount := range spec.Mounts {
		if !filepath.IsAbs(mount.Target) || filepath.Clean(mount.Target) == "/" {
			return nil, fmt.Errorf("cannot mount at %q: it must be an absolute path below /", mount.Target)
		}
		entry := wire.Entry{Source: mount.Source, Target: filepath.Clean(mount.Target)}
		switch mount.Access {
		case sandbox.ReadOnly:
			entry.Kind = wire.ReadOnly
		case sandbox.Writable:
			entry.Kind, entry.Lower, entry.NeedsLower = wire.Writable, mount.Lower, mount.NeedsLower
		case sandbox.Scratch:
			entry.Kind = wire.Scratch
		case sandbox.Hidden:
			hidden = append(hidden, entry.Target)
			continue
		}
		own = append(slices.DeleteFunc(own, func(e wire.Entry) bool { return e.Target == entry.Target }), entry)
	}

	var system []wire.Entry
	var err error
	if spec.Root == "" {
		system, err = hostSystem()
	} else {
		system, err = image(spec.Root, "/", own)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the system's files: %w", err)
	}
	system = slices.DeleteFunc(system, func(e wire.Entry) bool {
		return slices.ContainsFunc(own, func(o wire.Entry) bool { return Within(e.Target, o.Target) })
	})
	entries := slices.Concat(system, hardware(), own)
	for _, target := range hidden {
		if entries, err = hide(entries, target); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(entries, func(a, b wire.Entry) int {
		return strings.Count(a.Target, "/") - strings.Count(b.Target, "/")
	})
	return entries, nil
}

// basics is what every sandbox has of its own.
func basics(spec sandbox.Spec) []wire.Entry {
	uid, gid := InsideIDs()
	user, group := spec.User.Names()
	home := filepath.Clean(Home(spec))
	entries := []wire.Entry{
		{Kind: wire.Proc, Target: "/proc"},
		{Kind: wire.Terminals, Target: "/dev/pts"},
		{Kind: wire.Scratch, Target: "/dev/shm"},
		{Kind: wire.Scratch, Target: "/tmp"},
		{Kind: wire.Scratch, Target: "/var/tmp"},
		{Kind: wire.Scratch, Target: home},
		{Kind: wire.Link, Target: "/dev/ptmx", Source: "pts/ptmx"},
		{Kind: wire.Link, Target: "/dev/fd", Source: "/proc/self/fd"},
		{Kind: wire.Link, Target: "/dev/stdin", Source: "/proc/self/fd/0"},
		{Kind: wire.Link, Target: "/dev/stdout", Source: "/proc/self/fd/1"},
		{Kind: wire.Link, Target: "/dev/stderr", Source: "/proc/self/fd/2"},
		{Kind: wire.Link, Target: "/etc/mtab", Source: "/proc/self/mounts"},
		{Kind: wire.Text, Target: "/etc/passwd", Source: fmt.Sprintf(
			"%s:x:%d:%d::%s:/bin/sh\nroot:x:0:0::/:/bin/false\nnobody:x:65534:65534::/:/bin/false\n",
			user, uid, gid, home)},
		{Kind: wire.Text, Target: "/etc/group", Source: fmt.Sprintf(
			"%s:x:%d:\nroot:x:0:\nnogroup:x:65534:\n", group, gid)},
		{Kind: wire.Text, Target: "/etc/hosts", Source: "127.0.0.1 localhost airlock\n::1 localhost\n"},
		{Kind: wire.Text, Target: "/etc/nsswitch.conf", Source: "passwd: files\ngroup: files\nhosts: files dns\n"},
	}
	if spec.Network != nil {
		entries = append(entries, wire.Entry{
			Kind: wire.Text, Target: "/etc/resolv.conf", Source: "nameserver " + capture.Resolver + "\nsearch .\n",
		})
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		entries = append(entries, wire.Entry{Kind: wire.Device, Source: "/dev/" + name, Target: "/dev/" + name})
	}
	for _, path := range spec.Devices {
		entries = append(entries, wire.Entry{Kind: wire.Device, Source: path, Target: path})
	}
	return entries
}

// hide covers target, if one of the host's folders has something there.
func hide(entries []wire.Entry, target string) ([]wire.Entry, error) {
	var above wire.Entry
	for _, entry := range entries {
		if Within(target, entry.Target) && len(entry.Target) >= len(above.Target) {
			above = entry
		}
	}
	if above.Target == "" || above.Kind != wire.ReadOnly && above.Kind != wire.Writable {
		return entries, nil
	}
	info, err := os.Stat(above.Source + target[len(above.Target):])
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
		return entries, nil // and so the workload cannot reach it either
	case err != nil:
		return nil, fmt.Errorf("cannot hide %q: %w", target, err)
	case info.IsDir():
		return append(entries, wire.Entry{Kind: wire.HiddenDir, Target: target}), nil
	}
	return append(entries, wire.Entry{Kind: wire.HiddenFile, Target: target}), nil
}

// Shows reports whether the entries put anything at path.
func Shows(entries []wire.Entry, path string) bool {
	for _, entry := range slices.Backward(entries) {
		if Within(path, entry.Target) {
			isOwn := entry.Kind == wire.Writable || entry.Kind == wire.Scratch
			return entry.Kind != wire.HiddenDir && entry.Kind != wire.HiddenFile && (!isOwn || path == entry.Target)
		}
	}
	return false
}

// Within reports whether path is dir or lies below it. Both are clean.
// Unlike in fspath.Within, nothing lies below "/".
func Within(path, dir string) bool {
	return strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}
