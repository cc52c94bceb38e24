package kit

import (
	"bytes"
	"fmt"
	"path"
	"strings"
)

// An archive is an initramfs being written, in the "newc" format of the
// kernel's Documentation/driver-api/early-userspace/buffer-format.rst. The
// same files always give the same bytes.
type archive struct {
	bytes.Buffer
	folders map[string]bool
}

const (
	modeFolder  = 0o040755
	modeProgram = 0o100755
)

// add writes a file at an absolute path, after the folders above it.
func (a *archive) add(name string, content []byte) {
	a.folder(path.Dir(name))
	a.entry(name, modeProgram, content)
}

func (a *archive) folder(name string) {
	if name == "/" || a.folders[name] {
		return
	}
	a.folder(path.Dir(name))
	if a.folders == nil {
		a.folders = map[string]bool{}
	}
	a.folders[name] = true
	a.entry(name, modeFolder, nil)
}

func (a *archive) entry(name string, mode int, content []byte) {
	name = strings.TrimPrefix(name, "/") + "\x00"
	a.WriteString("070701")
	// inode, mode, uid, gid, links, time, size, two device numbers, name's size, checksum
	for _, field := range []int{0, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name), 0} {
		fmt.Fprintf(a, "%08x", field)
	}
	for _, part := range [][]byte{[]byte(name), content} {
		a.Write(part)
		a.Write(make([]byte, -a.Len()&3))
	}
}

// finish returns the archive. The kernel unpacks another that follows it too.
func (a *archive) finish() []byte {
	a.entry("TRAILER!!!", 0, nil)
	return a.Bytes()
}
