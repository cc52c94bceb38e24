// Package vm gives each sandbox a kernel of its own, in a QEMU machine that is
// itself held in a native sandbox.
//
// The machine has no network card and no disk. It has two shared folders, and
// one stream to the host that carries everything else. All that arrives on
// that stream, or on the console, is taken as hostile.
//
// This package is the host's side. Package kit is what boots, package inside
// is the machine's init, and packages vmwire and mux are what they say.
package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	_ "github.com/airlock/airlock/internal/core/sandbox/vm/inside" // this program is the machine's init too
	"github.com/airlock/airlock/internal/core/sandbox/vm/kit"
)

// Tier is the virtual machine tier. Its zero value boots the user's kit, with
// the running program as init.
type Tier struct {
	// Kit is a folder that [kit.Setup] has filled.
	Kit string
	// Init is a static build of the same Airlock.
	Init string
}

// Name returns "vm".
func (Tier) Name() string { return "vm" }

// Prepare boots a machine and has it build the walls.
func (t Tier) Prepare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	if err := errors.Join(ctx.Err(), spec.Limits.Check()); err != nil {
		return nil, err
	}
	p, err := t.plan(spec)
	if err != nil {
		return nil, err
	}
	// Measuring takes a fraction of the boot, and nothing runs before it is done.
	measured := make(chan error, 1)
	booting, abandon := context.WithCancel(ctx)
	defer abandon()
	b := &box{spec: spec, drained: func() {}}
	var digests map[string]string
	go func() {
		var err error
		if digests, err = p.kit.Digests(p.initrd); err != nil {
			abandon()
		}
		measured <- err
	}()
	err = b.boot(booting, p)
	if err = cmp.Or(<-measured, ctx.Err(), err); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.Result.Digests = digests
	return b, nil
}

// A plan is everything about a machine that is settled before it starts.
type plan struct {
	options
	kit    *kit.Kit
	initrd string
	qemu   string
	limits sandbox.Limits
	shares *shares
}

func (t Tier) plan(spec sandbox.Spec) (_ *plan, err error) {
	if runtime.GOOS != "linux" {
		return nil, hint.Wrap(fmt.Errorf("the vm tier is %w on %s yet: it has no way to confine QEMU there",
			sandbox.ErrUnsupported, runtime.GOOS),
			"run this command on Linux; docs/macos.md says what is missing")
	}
	p := &plan{limits: spec.Limits}
	if p.options, err = loadOptions(); err != nil {
		return nil, err
	}
	if p.qemu, err = findQEMU(); err != nil {
		return nil, err
	}
	if p.kit, err = t.open(); err != nil {
		return nil, err
	}
	if err := checkAccel(p.Accel, runtime.GOOS, kvmDevice); err != nil {
		return nil, err
	}
	if p.initrd, err = p.kit.Initrd(cmp.Or(t.Init, kit.Self)); err != nil {
		return nil, err
	}
	p.shares, err = share(spec)
	return p, err
}

func (t Tier) open() (_ *kit.Kit, err error) {
	if t.Kit == "" {
		if t.Kit, err = kit.Dir(); err != nil {
			return nil, err
		}
	}
	return kit.Open(t.Kit)
}

// Describe says what a working tier boots, and what it lacks, if anything.
func (t Tier) Describe() (detail, lack string) {
	o, optionsErr := loadOptions()
	k, kitErr := t.open()
	if err := cmp.Or(optionsErr, kitErr); err != nil {
		return "", err.Error()
	}
	if o.Accel == accelTCG {
		lack = "emulation is slow, and QEMU does not count it as a wall; use " + accelVariable +
			"=kvm where there is " + kvmDevice
	}
	return fmt.Sprintf("Linux %s under %s, kernel %.19s, initramfs %.19s", k.Release, o.Accel, k.Kernel,
		k.Initramfs), lack
}
