package vm

import (
	"cmp"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
)

// Where QEMU finds what it boots, in its own sandbox.
const (
	kernelPath = "/boot/kernel"
	initrdPath = "/boot/initrd"
)

// A board is the smallest machine that QEMU has for an architecture.
type board struct {
	program, debian string
	machine         string
	emulatedCPU     string
	kernelArgs      []string
}

func boardOf(arch string) board {
	if arch == "arm64" {
		return board{
			"qemu-system-aarch64", "qemu-system-arm", "virt,gic-version=max", "max,pauth=off",
			[]string{"console=ttyAMA0"},
		}
	}
	return board{
		"qemu-system-x86_64", "qemu-system-x86", "microvm,acpi=on,pcie=off,usb=off,rtc=on",
		// Emulated, the "fast" string instructions go a byte at a time.
		"max,erms=off,fsrm=off,la57=off",
		[]string{"console=ttyS0", "reboot=t", "pci=off", "no_timer_check", "swiotlb=noforce"},
	}
}

// kernelArgs are for every machine.
var kernelArgs = []string{
	"quiet", "loglevel=1",
	"panic=-1", "oops=panic", // a damaged kernel ends QEMU at once
	"lsm=landlock,yama",
	"cryptomgr.notests", "audit=0", "rcupdate.rcu_expedited=1",
	// These prepare tracing and BPF, which no workload may use, and are a sixth of a boot.
	"initcall_blacklist=trace_eval_init,tracer_init_tracefs,init_blk_tracer,init_kprobe_trace,slab_sysfs_init," +
		"cubictcp_register,kfunc_init,bpf_prog_test_run_init,bpf_tcp_ca_kfunc_init,bpf_key_sig_kfuncs_init,bpf_rstat_kfunc_init",
	"AIRLOCK_ROLE=" + vmwire.InitRole, // the kernel hands init what it does not know
}

// findQEMU looks only where QEMU's own sandbox can.
func findQEMU() (string, error) {
	b := boardOf(runtime.GOARCH)
	for _, dir := range filepath.SplitList(sandbox.SystemPath) {
		if path, err := exec.LookPath(filepath.Join(dir, b.program)); err == nil {
			return path, nil
		}
	}
	return "", hint.Wrap(fmt.Errorf("the vm tier needs %s among the system's programs", b.program),
		"sudo apt-get install %s", b.debian)
}

// memory is the machine's: the limit, and what its system needs.
func (p *plan) memory() sandbox.Size {
	limit := cmp.Or(p.limits.Memory, defaultMemory)
	return (limit + limit/32 + systemMemory) / (2 * sandbox.MiB) * (2 * sandbox.MiB)
}

// cpus is one under emulation, where a boot with more can hang.
func (p *plan) cpus() int {
	if p.Accel == accelTCG {
		return 1
	}
	cpus := min(runtime.NumCPU(), maxCPUs)
	if p.limits.CPUs > 0 {
		return min(cpus, int(math.Ceil(p.limits.CPUs)))
	}
	return cpus
}

// machineArgs gives QEMU a machine with a kernel and a console, and no device.
func (p *plan) machineArgs(b board) []string {
	accel, cpu, boot := p.Accel, "host", slices.Concat(b.kernelArgs, kernelArgs)
	if accel == accelTCG {
		accel, cpu = accel+",tb-size="+strconv.Itoa(translatedMiB), b.emulatedCPU
		// An emulated CPU does not speculate, and pays dearly for each fine timer
		// and for each huge page that it clears.
		boot = slices.Concat(boot, []string{
			"mitigations=off", "highres=off", "transparent_hugepage=never",
		}, emulatedClock())
	}
	return []string{
		p.qemu, "-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-machine", b.machine, "-accel", accel, "-cpu", cpu,
		"-smp", strconv.Itoa(p.cpus()), "-m", strconv.Itoa(int(p.memory()/sandbox.MiB)) + "M",
		"-kernel", kernelPath, "-initrd", initrdPath, "-append", strings.Join(boot, " "),
		"-chardev", "file,id=console,path=/dev/stderr,append=on", "-serial", "chardev:console",
	}
}

// argv is QEMU's whole command line. Nothing in it comes from a project.
func (p *plan) argv(b board) []string {
	argv := append(p.machineArgs(b),
		"-chardev", "stdio,id=stream,signal=off",
		"-device", "virtio-serial-device,max_ports=2", "-device", "virtserialport,chardev=stream",
	)
	for _, share := range p.shares.used {
		export := "local,id=" + share.Tag + ",path=" + vmwire.ShareRoot + "/" + share.Tag +
			",security_model=none,multidevs=remap"
		if !share.Writable {
			export += ",readonly=on"
		}
		argv = append(argv, "-fsdev", export, "-device", "virtio-9p-device,fsdev="+share.Tag+",mount_tag="+share.Tag)
	}
	return argv
}

// confinement is QEMU's own sandbox, whose limits hold even if the machine's
// kernel is taken over.
func (p *plan) confinement() sandbox.Spec {
	spec := sandbox.Spec{
		Mounts: append([]sandbox.Mount{
			{Source: p.kit.KernelPath(), Target: kernelPath}, {Source: p.initrd, Target: initrdPath},
		}, p.shares.mounts...),
		Limits: sandbox.Limits{Memory: p.memory() + qemuMemory, PIDs: qemuThreads},
	}
	if disk := p.limits.Disk; disk > 0 {
		spec.Limits.Disk = disk + disk/8 + diskSlack
	}
	if p.Accel == accelKVM {
		spec.Devices = []string{kvmDevice}
	}
	return spec
}
