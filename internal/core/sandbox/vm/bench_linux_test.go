package vm

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/testenv"
)

// bareInit is the least that an init can do.
const bareInit = `
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>
int main(void) { write(1, "booted\n", 7); tcdrain(1); return reboot(RB_AUTOBOOT); }`

func bareInitrd(b *testing.B) string {
	dir := b.TempDir()
	gcc := exec.Command(testenv.Tool(b, "gcc"), "-static", "-s", "-w", "-xc", "-o", filepath.Join(dir, "init"), "-")
	gcc.Stdin = bytes.NewReader([]byte(bareInit))
	if out, err := gcc.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	cpio := exec.Command(testenv.Tool(b, "cpio"), "--quiet", "-oH", "newc", "-O", "initrd")
	cpio.Dir, cpio.Stdin = dir, bytes.NewReader([]byte("init\n"))
	if out, err := cpio.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "initrd")
}

// BenchmarkBoot times a whole sandbox, from nothing to the end of a command. Its
// peers boot the same kernel file, with the same memory and CPUs, into an init
// that only prints: "bare" on QEMU's default machine, and "tuned" on the tier's
// own machine with the tier's own arguments for the kernel.
func BenchmarkBoot(b *testing.B) {
	tier := Tier{Kit: vmtest.Kit(b), Init: testenv.Program(b, "airlock")}
	spec := sandbox.Spec{Limits: sandbox.Limits{Memory: 512 * sandbox.MiB, CPUs: 1}}
	p, err := tier.plan(spec)
	if err != nil {
		b.Fatal(err)
	}
	initrd := bareInitrd(b)
	tuned := p.machineArgs(boardOf(runtime.GOARCH))
	tuned[slices.Index(tuned, kernelPath)], tuned[slices.Index(tuned, initrdPath)] = p.kit.KernelPath(), initrd
	bare := []string{
		p.qemu, "-accel", "tcg", "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio", "-m", fmt.Sprintf("%dM", p.memory()/sandbox.MiB),
		"-kernel", p.kit.KernelPath(), "-initrd", initrd, "-append", "console=ttyS0 quiet panic=-1 no_timer_check",
	}
	boot := func(argv []string) func() {
		return func() {
			if out, err := exec.CommandContext(b.Context(), argv[0], argv[1:]...).CombinedOutput(); err != nil || !bytes.Contains(out, []byte("booted")) {
				b.Fatalf("%v\n%s", err, out)
			}
		}
	}
	testenv.Interleave(b, testenv.Contender{Name: "airlock", Do: func() {
		var out bytes.Buffer
		_, err := sandbox.Run(b.Context(), tier, spec, sandbox.Command{Argv: []string{"echo", "booted"}, Env: sandbox.Environ(""), Stdout: &out, Stderr: os.Stderr})
		if err != nil || out.String() != "booted\n" {
			b.Fatalf("%v\n%s", err, &out)
		}
	}}, testenv.Contender{Name: "bare", Do: boot(bare)}, testenv.Contender{Name: "tuned", Do: boot(tuned)})
}
