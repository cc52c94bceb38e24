package stdio

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// Shortcuts are what Airlock does about the user's keys before a command gets
// them. Nothing that a sandbox prints can make a terminal send them. The
// zero value has none; any other needs Copy.
type Shortcuts struct {
	// Detach, if set, is called for [DetachKeys].
	Detach func()
	// Copy is called for [CopyKeys] with what the command last tried to
	// copy. Unless it fails, the text goes to the user's clipboard.
	Copy func(text string) error
	// Paste, if set, returns what a marked paste is to be replaced by.
	Paste func(text string) string
}

// The shortcuts, as a person should read them.
const (
	DetachKeys = "Ctrl-] d"
	CopyKeys   = "Ctrl-] c"
)

const (
	prefixKey            = 0x1d // Ctrl-]
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// holdTime is how long the prefix waits for its second key, and a paste for its end.
	holdTime = 2 * time.Second
	// maxHeldPaste holds some dozen paths. A longer paste passes as it comes.
	maxHeldPaste = 16 << 10
)

// A keyboard passes keys on to a command, less the shortcuts.
type keyboard struct {
	out   io.Writer
	keys  map[rune]func() // what may follow the prefix
	paste func(string) string

	mu      sync.Mutex
	held    []byte // the prefix, or a paste so far
	pasting bool
	tail    []byte // the last bytes of the paste, in which its end may have begun
	timer   *time.Timer
}

func (k *keyboard) Write(data []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var out []byte
	for rest := data; len(rest) > 0; {
		var n int
		if k.pasting {
			n, out = k.takePaste(rest, out)
		} else {
			n, out = k.takeKey(rest, out)
		}
		rest = rest[n:]
	}
	if k.timer != nil {
		k.timer.Stop()
	}
	if len(k.held) > 0 {
		k.timer = time.AfterFunc(holdTime, k.flush)
	}
	if len(out) == 0 {
		return len(data), nil
	}
	_, err := k.out.Write(out)
	return len(data), err
}

func (k *keyboard) flush() {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, _ = k.out.Write(k.held) // it fails once the command has ended
	k.held = nil
}

func (k *keyboard) takeKey(data, out []byte) (int, []byte) {
	if bytes.HasPrefix(data, []byte(pasteStart)) {
		out = append(out, k.held...)
		k.held, k.tail, k.pasting = []byte(pasteStart), nil, true
		return len(pasteStart), out
	}
	n, key := firstKey(data)
	switch armed := len(k.held) > 0; {
	case key == noKey:
		return n, append(out, data[:n]...)
	case !armed && key == prefixKey:
		k.held = bytes.Clone(data[:n])
		return n, out
	case armed && k.keys[key] != nil:
		k.keys[key]()
	case armed && key == prefixKey: // twice sends it once
		out = append(out, k.held...)
	default:
		out = append(append(out, k.held...), data[:n]...)
	}
	k.held = nil
	return n, out
}

func (k *keyboard) takePaste(data, out []byte) (int, []byte) {
	n, seen := len(data), append(k.tail, data...) //nolint:gocritic // the tail is replaced below
	if end := bytes.Index(seen, []byte(pasteEnd)); end >= 0 {
		n, k.pasting = end+len(pasteEnd)-len(k.tail), false
	}
	k.tail = bytes.Clone(seen[max(0, len(seen)-len(pasteEnd)+1):])
	if len(k.held) == 0 { // its start has been passed on
		return n, append(out, data[:n]...)
	}
	switch k.held = append(k.held, data[:n]...); {
	case !k.pasting && k.paste != nil:
		text := k.held[len(pasteStart) : len(k.held)-len(pasteEnd)]
		k.held = []byte(pasteStart + k.paste(string(text)) + pasteEnd)
	case k.pasting && len(k.held) <= maxHeldPaste:
		return n, out
	}
	out, k.held = append(out, k.held...), nil
	return n, out
}

// noKey stands for a key's release, or a modifier by itself.
const noKey = -1

// extendedKey matches a key as kitty's protocol and as xterm's modifyOtherKeys send it.
var extendedKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\x1b\[(?:(\d+)[:\d]*(?:;(\d*)(?::(\d))?[;:\d]*)?u|27;(\d+);(\d+)~)`)
})

// firstKey returns the length of the first key, and the character that a plain
// terminal sends for it if that could be part of a shortcut.
func firstKey(data []byte) (n int, key rune) {
	if data[0] != escape {
		return 1, rune(data[0])
	}
	found := extendedKey().FindSubmatch(data)
	if found == nil {
		return 1, escape
	}
	const control, locks, firstModifier, lastModifier = 4, 64 | 128, 57441, 57454
	code, _ := strconv.Atoi(string(found[1]) + string(found[5]))
	modifiers, _ := strconv.Atoi(string(found[2]) + string(found[4]))
	modifiers = max(modifiers-1, 0) &^ locks
	switch n = len(found[0]); {
	case string(found[3]) == "3", code >= firstModifier && code <= lastModifier:
		return n, noKey
	case code == ']' && modifiers == control:
		return n, prefixKey
	case code <= '~' && modifiers == 0:
		return n, rune(code)
	}
	return n, escape
}
