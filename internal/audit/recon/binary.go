package recon

import (
	"bytes"
	"path"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/base/archive"
)

// compiledKind names the kind of program that data is, or is "".
func compiledKind(data []byte) string {
	for _, format := range [...]struct{ magic, name string }{
		{"\x7fELF", "a Linux program"},
		{"\xcf\xfa\xed\xfe", "a macOS program"},
		{"\xce\xfa\xed\xfe", "a macOS program"},
		{"\xca\xfe\xba\xbe", "a macOS program or a Java class"},
		{"MZ\x90\x00", "a Windows program"},
		{"MZx\x00", "a Windows program"},
		{"\x00asm", "WebAssembly"},
	} {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return format.name
		}
	}
	return ""
}

// checkBinary reports binary files that can run or that hide other files.
// Pictures, fonts and the like are only listed.
func (s *survey) checkBinary(file *File) {
	if kind := compiledKind(file.Data); kind != "" {
		s.report(finding.OpaqueCode, finding.High, file.Path, "is %s, which cannot be read as source", kind)
	} else if format := archive.Unsupported(file.Data); format != "" {
		s.report(finding.Unreadable, finding.High, file.Path, "could not be read: %s archives are not supported",
			format)
	} else if path.Ext(file.Path) == ".pyc" {
		s.checkBytecode(file)
	}
}

// checkBytecode lets pass the cache that Python leaves beside a script that has
// been run, unless its header tells Python not to compare it with the source.
func (s *survey) checkBytecode(file *File) {
	const uncheckedHash = 1 // the flags word, in PEP 552
	dir, base := path.Split(file.Path)
	module, _, _ := strings.Cut(base, ".")
	cached := path.Base(dir) == "__pycache__" && s.File(path.Join(dir, "..", module+".py")) != nil
	if cached && len(file.Data) > 4 && file.Data[4] != uncheckedHash {
		s.report(finding.OpaqueCode, finding.Low, file.Path, "is cached Python bytecode; only its source was read")
		return
	}
	s.report(finding.OpaqueCode, finding.High, file.Path, "is Python bytecode that runs in place of any source")
}
