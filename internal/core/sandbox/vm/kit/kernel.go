package kit

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
)

// bootable returns a kernel in the form that boots fastest.
func bootable(ctx context.Context, image []byte, say func(string)) ([]byte, error) {
	if runtime.GOARCH == "arm64" {
		// QEMU takes an Image as it is: plain, or packed as distributions do.
		if hasAt(image, 0x38, "ARM\x64") || hasAt(image, 0, "\x1f\x8b") || hasAt(image, 4, "zimg") {
			return image, nil
		}
		return nil, errors.New("the kernel is not one for arm64")
	}
	payload, ok := bzImagePayload(image)
	if !ok {
		return nil, errors.New("the kernel is not one for x86-64")
	}
	// Unpacking itself would be much of an emulated boot.
	plain, err := unpack(ctx, payload)
	if err == nil && !hasPVHEntry(plain) {
		err = errors.New("it was built without CONFIG_PVH")
	}
	if err != nil {
		say(fmt.Sprintf("the kernel stays packed, and will boot slower: %v", err))
		return image, ctx.Err()
	}
	return plain, nil
}

func hasAt(data []byte, offset int, text string) bool {
	return offset <= len(data) && bytes.HasPrefix(data[offset:], []byte(text))
}

// bzImagePayload returns the packed kernel, as Documentation/arch/x86/boot.rst places it.
func bzImagePayload(image []byte) ([]byte, bool) {
	const setupSectors, signature, payloadOffset, payloadLength, headerEnd = 0x1f1, 0x202, 0x248, 0x24c, 0x250
	if len(image) < headerEnd || !hasAt(image, signature, "HdrS") {
		return nil, false
	}
	start := (int64(image[setupSectors])+1)*512 + int64(binary.LittleEndian.Uint32(image[payloadOffset:]))
	end := start + int64(binary.LittleEndian.Uint32(image[payloadLength:]))
	if end > int64(len(image)) || end-start < 4 {
		return nil, false
	}
	// The build appends the unpacked size, which is part of gzip's own format only.
	if !hasAt(image, int(start), "\x1f\x8b") {
		end -= 4
	}
	return image[start:end], true
}

// hasPVHEntry reports whether QEMU can start an unpacked kernel.
func hasPVHEntry(kernel []byte) bool {
	// The type XEN_ELFNOTE_PHYS32_ENTRY, then the note's owner.
	const note = "\x12\x00\x00\x00Xen\x00"
	file, err := elf.NewFile(bytes.NewReader(kernel))
	if err != nil {
		return false
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_NOTE {
			if notes, _ := io.ReadAll(segment.Open()); bytes.Contains(notes, []byte(note)) {
				return true
			}
		}
	}
	return false
}
