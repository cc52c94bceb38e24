package layout

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// shown lists what a sandbox sees of the host's system. /etc is shown piece by
// piece, because it also holds credentials: npmrc, pip.conf, gitconfig, keys.
// A name that ends in * stands for all that begin so.
var shown = []struct {
	why   string
	paths []string
}{
	{"programs and libraries", []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"}},
	{"browsers, to which /usr/bin has only links", []string{"/opt/google/chrome", "/opt/microsoft/msedge"}},
	{"how they find each other", []string{"/etc/alternatives", "/etc/ld.so.cache"}},
	{"certificate authorities", []string{
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates/extracted",
		"/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf", "/etc/pki/ca-trust",
		"/etc/crypto-policies",
	}},
	{"public tables", []string{
		"/etc/localtime", "/etc/os-release", "/etc/protocols", "/etc/services", "/etc/mime.types",
		"/etc/timezone", "/etc/debian_version", "/etc/lsb-release",
	}},
	{"parts of programs that distributions keep there", []string{
		"/etc/fonts", "/etc/java*", "/etc/python3.*", "/etc/chromium.d/*", "/etc/R", "/etc/php", "/etc/matplotlibrc",
		"/etc/manpath.config", "/etc/man_db.conf", "/etc/groff", "/etc/ImageMagick*", "/etc/texmf", "/var/lib/texmf",
		"/etc/postgresql-common/createcluster.conf", "/etc/postgresql-common/user_clusters",
		"/etc/maven/m2.conf", "/etc/maven/logging", // not settings.xml, which holds passwords
	}},
}

// hardwareFacts are the parts of /sys that tell of processors and memory. The
// rest names the machine, its disks and its network, and stays out.
var hardwareFacts = []string{
	"/sys/devices/system/cpu", "/sys/devices/system/node",
	"/sys/kernel/mm/transparent_hugepage", "/sys/kernel/mm/hugepages",
}

// hardware lists those of the hardwareFacts that this kernel has.
func hardware() []wire.Entry {
	var entries []wire.Entry
	for _, path := range hardwareFacts {
		if _, err := os.Stat(path); err == nil {
			entries = append(entries, wire.Entry{Kind: wire.ReadOnly, Source: path, Target: path})
		}
	}
	return entries
}

// IsHardware reports whether an entry tells of the host's hardware. A tier with
// a kernel of its own shows that kernel's facts instead.
func IsHardware(entry wire.Entry) bool { return slices.Contains(hardwareFacts, entry.Target) }

// expected lists folders that a program's package makes, and without which the
// program does not start. A sandbox gets an empty one if the host has it.
var expected = []string{"/var/run/postgresql", "/var/log/postgresql"}

// hostSystem lists those of the shown paths that this host has.
func hostSystem() ([]wire.Entry, error) {
	var entries []wire.Entry
	if _, err := os.Stat("/etc/chromium.d"); err == nil {
		// Its own sandbox needs a user namespace, which Airlock's refuses, and it does not start without.
		entries = append(entries, wire.Entry{
			Kind: wire.Text, Target: "/etc/chromium.d/airlock",
			Source: "CHROMIUM_FLAGS=\"$CHROMIUM_FLAGS --no-sandbox\"\n",
		})
	}
	listed := make(map[string][]string)
	for _, path := range expected {
		if _, err := os.Stat(path); err == nil {
			entries = append(entries, wire.Entry{Kind: wire.Scratch, Target: path})
		}
	}
	for _, group := range shown {
		for _, pattern := range group.paths {
			for _, path := range expand(pattern, listed) {
				entry, err := mirror(path, path)
				// A link may lead to something that is not shown; then its file is.
				if err == nil && entry.Kind == wire.Link && !leadsToPrograms(entry) {
					_, err = os.Stat(path)
					entry = wire.Entry{Kind: wire.ReadOnly, Source: path, Target: path}
				}
				if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
					continue
				}
				if err != nil {
					return nil, err
				}
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// expand returns the paths that a pattern stands for. Listed keeps the folders that were read.
func expand(pattern string, listed map[string][]string) []string {
	prefix, wild := strings.CutSuffix(pattern, "*")
	if !wild {
		return []string{pattern}
	}
	dir, start := filepath.Split(prefix)
	if listed[dir] == nil {
		listed[dir], _ = names(dir) // what cannot be listed cannot be shown
	}
	var paths []string
	for _, name := range listed[dir] {
		if strings.HasPrefix(name, start) {
			paths = append(paths, dir+name)
		}
	}
	return paths
}

func leadsToPrograms(link wire.Entry) bool {
	target := link.Source
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link.Target), target)
	}
	return Within(target, "/usr")
}

// image lists the folder dir of an unpacked image. A folder under which one of
// the sandbox's own entries lies is listed child by child, to make room.
func image(root, dir string, own []wire.Entry) ([]wire.Entry, error) {
	children, err := names(filepath.Join(root, dir))
	if err != nil {
		return nil, err
	}
	var entries []wire.Entry
	for _, name := range children {
		target := filepath.Join(dir, name)
		if target == "/dev" || target == "/sys" ||
			slices.ContainsFunc(own, func(e wire.Entry) bool { return e.Target == target }) {
			continue
		}
		entry, err := mirror(filepath.Join(root, target), target)
		if err != nil {
			return nil, err
		}
		if entry.Kind == wire.Link ||
			!slices.ContainsFunc(own, func(e wire.Entry) bool { return Within(e.Target, target) }) {
			entries = append(entries, entry)
			continue
		}
		below, err := image(root, target, own)
		if err != nil {
			return nil, err
		}
		entries = append(entries, below...)
	}
	return entries, nil
}

// mirror shows source at target. A link is made again, never followed here.
func mirror(source, target string) (wire.Entry, error) {
	text, err := os.Readlink(source)
	if errors.Is(err, syscall.EINVAL) {
		return wire.Entry{Kind: wire.ReadOnly, Source: source, Target: target}, nil
	}
	return wire.Entry{Kind: wire.Link, Source: text, Target: target}, err
}

func names(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}
