package kit

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// contents is what packages or folders hold of one kernel.
type contents struct {
	release string
	image   []byte
	modules map[string][]byte // by name, maybe packed
	builtIn map[string]bool
}

func newContents() *contents {
	return &contents{modules: map[string][]byte{}, builtIn: map[string]bool{}}
}

// moduleFolders hold the needed modules and all that they depend on. The rest
// is hundreds of megabytes of drivers.
var moduleFolders = []string{
	"drivers/virtio", "drivers/char", "net/9p", "fs/9p", "fs/netfs", "fs/fscache",
	"net/netfilter", "net/ipv4/netfilter", "net/ipv6/netfilter", "lib", "lib/crc", "crypto",
}

// take keeps a file if it is part of a kernel. Its name is relative to the root.
func (c *contents) take(name string, read func() ([]byte, error)) (err error) {
	name = strings.TrimPrefix(path.Clean("/"+name), "/usr")
	release, isImage := strings.CutPrefix(name, "/boot/vmlinuz-")
	var rest string
	if below, ok := strings.CutPrefix(name, "/lib/modules/"); ok {
		release, rest, _ = strings.Cut(below, "/")
	} else if !isImage {
		return nil
	}
	module, isModule := moduleName(rest)
	switch {
	case isImage || rest == "vmlinuz":
		c.image, err = read()
	case rest == "modules.builtin":
		var list []byte
		list, err = read()
		for file := range strings.FieldsSeq(string(list)) {
			module, _ := moduleName(file)
			c.builtIn[module] = true
		}
	case isModule && slices.Contains(moduleFolders, strings.TrimPrefix(path.Dir(rest), "kernel/")):
		c.modules[module], err = read()
	default:
		return nil
	}
	if c.release != "" && c.release != release {
		return hint.Wrap(fmt.Errorf("it holds two kernels, %s and %s", c.release, release),
			"name one's folder of modules, as in --from /lib/modules/%s", c.release)
	}
	c.release = release
	return err
}

// read takes a Debian package or a folder.
func (c *contents) read(ctx context.Context, from string) (Source, error) {
	info, err := os.Stat(from)
	if err != nil {
		return Source{}, err
	}
	if from, err = filepath.Abs(from); err != nil {
		return Source{}, err
	}
	if info.IsDir() {
		return Source{Name: from}, c.readFolder(from)
	}
	if !info.Mode().IsRegular() {
		return Source{}, errors.New("it is neither a package nor a folder")
	}
	digest, err := digestFile(from)
	if err != nil {
		return Source{}, err
	}
	return Source{filepath.Base(from),
		digest}, consume(exec.CommandContext(ctx, "dpkg-deb", "--fsys-tarfile", from), c.readTar)
}

func (c *contents) readTar(stream io.Reader) error {
	for files := tar.NewReader(stream); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = c.take(header.Name, func() ([]byte, error) { return readAll(files) })
		}
		if err != nil {
			return err
		}
	}
}

// readFolder takes a root with boot and lib/modules in it, or one kernel's
// folder of modules in such a root.
func (c *contents) readFolder(dir string) error {
	root, release := dir, ""
	if above, ok := strings.CutSuffix(filepath.Dir(dir), "/lib/modules"); ok {
		root, release = strings.TrimSuffix(above, "/usr")+"/", filepath.Base(dir)
	}
	files := os.DirFS(root)
	tops := []string{"boot", path.Join("lib/modules", release), path.Join("usr/lib/modules", release)}
	if release != "" {
		tops = append(tops[1:], "boot/vmlinuz-"+release)
	}
	for _, top := range tops {
		err := fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil //nolint:nilerr // what is missing is named afterwards
			}
			err = c.take(name, func() ([]byte, error) { return readFile(filepath.Join(root, name)) })
			if errors.Is(err, fs.ErrPermission) && c.image == nil { // one copy of the image may be for root only
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
