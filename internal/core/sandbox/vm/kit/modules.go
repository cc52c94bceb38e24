package kit

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
)

// needs lists the modules to load, each after those that it depends on.
var needs = []struct {
	folder, name, why string
	optional          bool
}{
	{folder: vmwire.BootModules, name: "virtio_mmio", why: "the bus of the machine's devices"},
	{folder: vmwire.BootModules, name: "virtio_console", why: "the stream to the host"},
	{folder: vmwire.BootModules, name: "9pnet_virtio", why: "the way to the host's folders"},
	{folder: vmwire.BootModules, name: "9p", why: "the file system of the host's folders"},
	// Capture has a slower way for a kernel without these.
	{folder: vmwire.NetworkModules, name: "crc32c_generic", why: "libcrc32c asks for it only once it runs",
		optional: true},
	{folder: vmwire.NetworkModules, name: "nft_chain_nat", why: "catching connections", optional: true},
	{folder: vmwire.NetworkModules, name: "nft_redir", why: "catching connections", optional: true},
}

// moduleName returns the name of the module in a file such as nf-nat.ko.xz.
func moduleName(file string) (string, bool) {
	name, packing, ok := strings.Cut(path.Base(file), ".ko")
	return strings.ReplaceAll(name, "-", "_"), ok && (packing == "" || packing[0] == '.')
}

// A packer puts modules into an initramfs, in the order of loading.
type packer struct {
	archive
	from   *contents
	placed map[string]bool
	count  int
}

func packModules(ctx context.Context, from *contents) ([]byte, error) {
	p := &packer{from: from, placed: map[string]bool{}}
	for _, need := range needs {
		if from.modules[need.name] == nil && !from.builtIn[need.name] && need.optional {
			continue
		}
		if err := p.place(ctx, need.folder, need.name); err != nil {
			return nil, hint.Wrap(fmt.Errorf("kernel %s cannot give %s: %w", from.release, need.why, err),
				"use the distribution's general kernel, with its modules; those for clouds lack 9p")
		}
	}
	return p.finish(), nil
}

func (p *packer) place(ctx context.Context, folder, name string) error {
	if p.placed[name] || p.from.builtIn[name] {
		return nil
	}
	p.placed[name] = true
	module := p.from.modules[name]
	if module == nil {
		return fmt.Errorf("it has no module %s", name)
	}
	var err error
	if !hasAt(module, 0, elf.ELFMAG) {
		module, err = unpack(ctx, module)
	}
	var depends []string
	if err == nil {
		module, depends, err = lighten(module)
	}
	if err != nil {
		return fmt.Errorf("module %s: %w", name, err)
	}
	for _, other := range depends {
		if err := p.place(ctx, folder, strings.ReplaceAll(other, "-", "_")); err != nil {
			return err
		}
	}
	p.count++
	p.add(fmt.Sprintf("%s/%03d-%s.ko", folder, p.count, name), module)
	return nil
}

// lighten returns a module without the signature and the type information that
// the kernel would check at each boot, and the modules that it depends on. The
// initramfs's digest stands in for the signature.
func lighten(module []byte) (lighter []byte, depends []string, err error) {
	// The signature is followed by struct module_signature, which ends in its length.
	const marker, descriptorSize = "~Module signature appended~\n", 12
	if rest, signed := bytes.CutSuffix(module, []byte(marker)); signed && len(rest) >= descriptorSize {
		size := int64(binary.BigEndian.Uint32(rest[len(rest)-4:])) + descriptorSize
		module = rest[:max(int64(len(rest))-size, 0)]
	}
	file, err := elf.NewFile(bytes.NewReader(module))
	if err != nil {
		return nil, nil, err
	}
	lighter = bytes.Clone(module)
	for _, section := range file.Sections {
		if section.Offset > uint64(len(module)) || section.FileSize > uint64(len(module))-section.Offset {
			continue
		}
		content := lighter[section.Offset:][:section.FileSize]
		switch section.Name {
		case ".shstrtab": // the kernel finds the types by their section's name
			if at := bytes.Index(content, []byte(".BTF\x00")); at >= 0 {
				content[at] = '_'
			}
		case ".modinfo":
			for field := range strings.SplitSeq(string(content), "\x00") {
				if list, ok := strings.CutPrefix(field, "depends="); ok && list != "" {
					depends = strings.Split(list, ",")
				}
			}
		}
	}
	return lighter, depends, nil
}
