package vm

import (
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
)

// A console keeps the end of what QEMU and the machine's kernel print.
type console struct{ tail []byte }

func (c *console) Write(p []byte) (int, error) {
	if c.tail = append(c.tail, p...); len(c.tail) > 2*consoleTail {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-consoleTail:]...)
	}
	return len(p), nil
}

const checkMachine = "airlock doctor checks this machine, and airlock vm setup --force takes a new kernel"

// lastWords lists what a machine says before it ends. The first that was said
// is the cause: a failing init takes the kernel with it.
var lastWords = []struct{ mark, meaning, cure string }{
	{vmwire.FailurePrefix, "the virtual machine's init cannot ", checkMachine},
	{"Kernel panic - not syncing: ", "the virtual machine's kernel panicked: ", ""},
	{"Could not access KVM kernel module: ", "QEMU cannot use " + kvmDevice + ": ",
		"another hypervisor may hold it" + orEmulate},
	{"cannot set up guest memory ", "this host cannot give the virtual machine its memory: ", "lower --memory"},
	{"qemu-system-", "QEMU failed: qemu-system-", "the vm tier needs QEMU 7.2 or later, with 9p and seccomp"},
}

// cause says why a machine ended by itself, given QEMU's exit code.
func (c *console) cause(code int) error {
	for _, words := range lastWords {
		for line := range strings.Lines(string(c.tail)) {
			if _, said, ok := strings.Cut(line, words.mark); ok && !strings.Contains(said, ": warning: ") {
				return hint.New(words.meaning+quote(said), words.cure)
			}
		}
	}
	if code > 128 {
		return fmt.Errorf("the virtual machine was killed: QEMU ended on signal %d", code-128)
	}
	text := strings.TrimSpace(string(c.tail))
	if last := text[strings.LastIndexByte(text, '\n')+1:]; last != "" {
		return hint.Wrap(fmt.Errorf("the virtual machine stopped after saying: %s", quote(last)), checkMachine)
	}
	return hint.New("the virtual machine stopped without a word", checkMachine)
}

// quote makes a machine's words one short, harmless line.
func quote(said string) string {
	if said = strings.TrimSpace(said); len(said) > maxQuoted {
		said = said[:maxQuoted] + "…"
	}
	return visible.Line(said)
}
