package recon

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/textfile"
)

// A File is one file of the artifact.
type File struct {
	// Path is slash-separated and relative. A member of an archive inside the
	// artifact is named like "assets/kit.zip!/run.sh", and is Packed.
	Path       string   `json:"path"`
	Size       int64    `json:"size"`
	SHA256     string   `json:"sha256,omitempty"` // empty if it was not read
	Language   Language `json:"language,omitempty"`
	Executable bool     `json:"executable,omitempty"`
	Link       string   `json:"link,omitempty"`
	Packed     bool     `json:"packed,omitempty"`
	// TestData marks a file among the tests that nothing else names.
	TestData bool `json:"test_data,omitempty"`
	// Frontmatter holds the top-level fields of a Markdown file's YAML header.
	Frontmatter map[string]string `json:"frontmatter,omitempty"`

	// Data is the content as it was read. Text may share its memory.
	Data []byte `json:"-"`
	// Text is the content as UTF-8 with LF line ends; empty for a binary file.
	Text string `json:"-"`
	// Fences are a Markdown file's code blocks or a notebook's cells, in order.
	Fences []Fence `json:"-"`

	about      *node // holds a name and a description, if this is a manifest
	indexOnce  sync.Once
	lineStarts []int
}

// classify tells text from binary. One NUL does not make a script binary,
// because interpreters and agents read past it.
func (f *File) classify() {
	f.Language = languageByName(f.Path)
	if bytes.HasPrefix(f.Data, []byte("#!")) && f.Language != Markdown {
		f.Language = languageByShebang(f.Data, f.Language)
	}
	head := decode(f.Data[:min(len(f.Data), 4096)])
	compiled := compiledKind(f.Data) != "" && bytes.IndexByte(head, 0) >= 0
	if compiled && f.Language != Markdown || f.Language == "" && looksBinary(head) && !isWideText(f.Data) {
		f.Language = Binary
		return
	}
	// Markdown, YAML, Python and JavaScript all end a line at a lone CR. The NULs
	// go as in a shell, which also lays bare UTF-16 and UTF-32 that have no mark.
	data := decode(f.Data)
	f.Text = unsafe.String(unsafe.SliceData(data), len(data)) //nolint:gosec // saves a copy of each file; Data never changes
	for _, change := range [...][2]string{{"\x00", ""}, {"\r\n", "\n"}, {"\r", "\n"}} {
		f.Text = strings.ReplaceAll(f.Text, change[0], change[1])
	}
	if f.Language == "" {
		f.Language = Plain
	}
}

// decode knows UTF-32 too, since PowerShell runs it and editors show it.
func decode(data []byte) []byte {
	if bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) || bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) {
		text, _ := utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder().Bytes(data) // what is malformed becomes U+FFFD
		return text
	}
	return textfile.Decode(data)
}

// isWideText reports text with NULs between its letters, which a model reads past.
func isWideText(data []byte) bool {
	head := data[:min(len(data), 4096)]
	letters := bytes.ReplaceAll(head, []byte{0}, nil)
	return len(letters) >= len(head)/4 && !looksBinary(append(letters, 0)) && !archive.Is(data)
}

// IsBundle reports whether the file is a bundler's work: many libraries in one, perhaps minified.
func (f *File) IsBundle() bool {
	const large, minified, longLine = 128 << 10, 16 << 10, 500
	return (f.Language == JavaScript || f.Language == TypeScript) &&
		(len(f.Text) > large || len(f.Text) > minified && len(f.Text) > longLine*len(f.index()))
}

// Offset is the inverse of [File.Position].
func (f *File) Offset(line, column int) int {
	starts := f.index()
	return starts[min(max(line, 1), len(starts))-1] + column
}

// mixesEncodings reports plain text after the mark of UTF-16 or UTF-32. Decoding garbles
// it, while an agent or a shell, which takes every file for UTF-8, reads it well.
func (f *File) mixesEncodings() bool {
	const sentence = 24 // bytes of ASCII in a row, which Chinese in UTF-16 hardly ever has
	marks := []string{"\xff\xfe", "\xfe\xff", "\x00\x00\xfe\xff"}
	if f.Text == "" || !slices.ContainsFunc(marks, func(mark string) bool {
		return bytes.HasPrefix(f.Data,
			[]byte(mark))
	}) {
		return false
	}
	run := 0
	for _, b := range f.Data {
		if run++; b < '\t' || b > '~' {
			run = 0
		} else if run == sentence {
			return true
		}
	}
	return false
}

func looksBinary(head []byte) bool {
	odd := 0
	for _, r := range string(head) {
		if r == utf8.RuneError || r < '\t' || r > '\r' && r < 0x1b {
			odd++
		}
	}
	return odd > len(head)/10 && bytes.IndexByte(head, 0) >= 0 || odd > len(head)/4 ||
		bytes.HasPrefix(head, []byte("%PDF-"))
}

func (f *File) index() []int {
	f.indexOnce.Do(func() {
		f.lineStarts = make([]int, 1, strings.Count(f.Text, "\n")+1)
		for at := 0; ; {
			n := strings.IndexByte(f.Text[at:], '\n')
			if n < 0 {
				return
			}
			at += n + 1
			f.lineStarts = append(f.lineStarts, at)
		}
	})
	return f.lineStarts
}

// Position returns the line, from 1, and the byte column, from 0, of an offset in Text.
func (f *File) Position(offset int) (line, column int) {
	starts := f.index()
	line, _ = slices.BinarySearch(starts, offset+1)
	return line, offset - starts[line-1]
}

// Line returns a line without its end, or "" if there is no such line.
func (f *File) Line(number int) string {
	starts := f.index()
	switch {
	case number < 1 || number > len(starts):
		return ""
	case number == len(starts):
		return f.Text[starts[number-1]:]
	}
	return f.Text[starts[number-1] : starts[number]-1]
}

// Excerpt returns a line for citing. Of a long line it returns the part that
// starts at column.
func (f *File) Excerpt(number, column int) string {
	line := f.Line(number)
	if len(strings.TrimSpace(line)) <= maxExcerpt || column <= 0 || column >= len(line) {
		return Shorten(line)
	}
	if strings.TrimSpace(line[:column]) == "" || column < maxExcerpt/4 && len(line) < 2*maxExcerpt {
		return Shorten(line)
	}
	for column > 0 && !utf8.RuneStart(line[column]) {
		column--
	}
	return "…" + Shorten(line[column:])
}

// Shorten cuts text to the length of an excerpt.
func Shorten(text string) string {
	text = strings.TrimSpace(text)
	if len(text) <= maxExcerpt {
		return text
	}
	end := maxExcerpt
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return strings.TrimSpace(text[:end]) + "…"
}
