package vm

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/timeline"
)

// guestKinds lists the events that a guest can know of. The others are the
// host's own, and a machine must not forge them.
var guestKinds = []timeline.Kind{
	timeline.Exec, timeline.Fork, timeline.Write, timeline.Delete, timeline.Rename, timeline.Read,
}

// begin precedes the first request.
func (b *box) begin() error {
	b.control.setClock()
	if err := b.machine.meterDisk(); err != nil {
		return b.machine.stop(fmt.Errorf("cannot hold the disk limit: %w", err))
	}
	return nil
}

// finish ends the machine after the main command.
func (b *box) finish(result *sandbox.Result, err error) error {
	if cause := b.machine.stop(errStopped); errors.Is(cause, errDisk) {
		result.ExitCode, result.Hit, err = client.ExitKilled, sandbox.Disk, nil
	}
	b.Disconnect()
	b.drained()
	result.Survivors = b.machine.survivors
	return err
}

// vet refuses a message that no guest would send.
func (c *control) vet(frame wire.Frame) error {
	switch frame.Kind {
	case wire.KindEvents:
		return c.vetEvents(frame)
	case wire.KindDone, wire.KindExit:
		var done wire.Done
		if err := frame.Decode(&done); err != nil {
			return misbehaved(err)
		}
		if hit := sandbox.Limit(done.Hit); done.Code < 0 || done.Code > 255 || hit != "" && c.held[hit] == "" {
			return misbehaved(fmt.Errorf("exit code %d at the limit %q", done.Code, quote(done.Hit)))
		}
	}
	return nil
}

func (c *control) vetEvents(frame wire.Frame) error {
	var batch wire.Events
	err := frame.Decode(&batch)
	for err == nil && len(batch.Encoded) > 0 {
		var e wire.Event
		switch batch.Encoded, err = wire.Decode(batch.Encoded, &e); {
		case err != nil:
		case !slices.Contains(guestKinds, timeline.Kind(e.Kind)):
			err = fmt.Errorf("an event of kind %q", quote(e.Kind))
		case !c.allowance.spend(eventCost, time.Now()):
			return errFlood()
		}
	}
	if err != nil {
		return misbehaved(err)
	}
	return nil
}

// mechanisms names what holds each limit that is set. A machine always has a size.
func mechanisms(limits sandbox.Limits) map[sandbox.Limit]string {
	all := map[sandbox.Limit]string{sandbox.Memory: "machine+cgroup2"}
	for _, row := range []struct {
		limit sandbox.Limit
		set   bool
		by    string
	}{
		{sandbox.CPUs, limits.CPUs > 0, "machine+cgroup2"},
		{sandbox.PIDs, limits.PIDs > 0, "cgroup2"},
		{sandbox.Disk, limits.Disk > 0, "rlimit+watchdog"},
		{sandbox.Timeout, limits.Timeout > 0, "timer"},
	} {
		if row.set {
			all[row.limit] = row.by
		}
	}
	return all
}
