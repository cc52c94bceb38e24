package filter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/sys"
)

// wasiModule is written here and not taken from wazero, whose calls do work
// that nobody pays for and reach code for files and sockets.
const wasiModule = "wasi_snapshot_preview1"

// WASI's error numbers.
const (
	errnoSuccess = 0
	errnoBadFile = 8
	errnoFault   = 21
	errnoNoSys   = 52
)

// errStopped unwinds a filter from inside a call. The run says why.
var errStopped = errors.New("stopped by the host")

// A run is all that one filter can reach of the world, for one message.
type run struct {
	input, output []byte
	maxOutput     int
	overflowed    bool
	ticks         uint64
	fuel          api.MutableGlobal
	memory        api.Memory
}

type runKey struct{}

// A call is one WASI function.
type call struct {
	parameters int
	do         func(r *run, args []uint64) (errno uint32)
}

// calls are the functions that do something. All others answer errnoNoSys.
func calls() map[string]call {
	nothing := func(*run, []uint64) uint32 { return errnoSuccess }
	return map[string]call{
		"fd_read":           {4, (*run).read},
		"fd_write":          {4, (*run).write},
		"proc_exit":         {1, func(_ *run, args []uint64) uint32 { panic(sys.NewExitError(uint32(args[0]))) }},
		"args_sizes_get":    {2, (*run).emptyList},
		"environ_sizes_get": {2, (*run).emptyList},
		"args_get":          {2, nothing},
		"environ_get":       {2, nothing},
		"sched_yield":       {0, nothing},

		// Language runtimes do not start without these, so they get the same answers on every run.
		"clock_time_get": {3, (*run).clock},
		"poll_oneoff":    {4, (*run).sleep},
		"random_get":     {2, func(r *run, args []uint64) uint32 { return r.zero(args[0], args[1]) }},
		"fd_fdstat_get":  {2, func(r *run, args []uint64) uint32 { return r.zero(args[1], 24) }},
		"fd_prestat_get": {2, func(*run, []uint64) uint32 { return errnoBadFile }}, // there are no folders
	}
}

// instantiateWASI gives the runtime the functions that module imports.
func instantiateWASI(ctx context.Context, runtime wazero.Runtime, module wazero.CompiledModule) error {
	builder, known := runtime.NewHostModuleBuilder(wasiModule), calls()
	for _, imported := range module.ImportedFunctions() {
		_, name, _ := imported.Import()
		parameters, results := imported.ParamTypes(), imported.ResultTypes()
		c, ok := known[name]
		if !ok {
			c = call{len(parameters), func(*run, []uint64) uint32 { return errnoNoSys }}
		}
		if c.parameters != len(parameters) ||
			len(results) > 0 && !slices.Equal(results, []api.ValueType{api.ValueTypeI32}) {
			return fmt.Errorf("it imports %q with the wrong type", name)
		}
		function := api.GoFunc(func(ctx context.Context, stack []uint64) {
			r := ctx.Value(runKey{}).(*run)
			r.pay(hostCallFuel)
			if errno := c.do(r, stack); len(results) > 0 {
				stack[0] = uint64(errno)
			}
		})
		builder.NewFunctionBuilder().WithGoFunction(function, parameters, results).Export(name)
	}
	_, err := builder.Instantiate(ctx)
	return err
}

func (r *run) pay(cost int64) {
	left := int64(r.fuel.Get()) - cost
	r.fuel.Set(uint64(left))
	if left < 0 {
		panic(errStopped)
	}
}

// bytes returns a part of the filter's memory, which it pays for.
func (r *run) bytes(address, size uint64) ([]byte, bool) {
	r.pay(1 + int64(uint32(size))/bytesPerFuel)
	return r.memory.Read(uint32(address), uint32(size))
}

func (r *run) zero(address, size uint64) uint32 {
	buffer, ok := r.bytes(address, size)
	if !ok {
		return errnoFault
	}
	clear(buffer)
	return errnoSuccess
}

func (r *run) emptyList(args []uint64) uint32 {
	return max(r.zero(args[0], 4), r.zero(args[1], 4))
}

// clock counts its own calls, a microsecond for each.
func (r *run) clock(args []uint64) uint32 {
	r.ticks += 1000
	if !r.memory.WriteUint64Le(uint32(args[2]), r.ticks) {
		return errnoFault
	}
	return errnoSuccess
}

// sleep returns at once, with no events and the clock a second later.
func (r *run) sleep(args []uint64) uint32 {
	r.ticks += 1e9
	return r.zero(args[3], 4)
}

func (r *run) read(args []uint64) uint32 {
	if uint32(args[0]) != 0 {
		return errnoBadFile
	}
	return r.transfer(args, func(buffer []byte) int {
		n := copy(buffer, r.input)
		r.input = r.input[n:]
		return n
	})
}

func (r *run) write(args []uint64) uint32 {
	switch uint32(args[0]) {
	case 1:
		return r.transfer(args, func(buffer []byte) int {
			if r.overflowed = len(r.output)+len(buffer) > r.maxOutput; r.overflowed {
				panic(errStopped)
			}
			r.output = append(r.output, buffer...)
			return len(buffer)
		})
	case 2: // dropped, since it could bring a sender's text into the log
		return r.transfer(args, func(buffer []byte) int { return len(buffer) })
	default:
		return errnoBadFile
	}
}

// transfer walks the buffers of an fd_read or fd_write, and stores the bytes moved.
func (r *run) transfer(args []uint64, move func(buffer []byte) int) uint32 {
	total := 0
	for i := range uint32(args[2]) {
		vector, ok := r.memory.ReadUint64Le(uint32(args[1]) + 8*i)
		if !ok {
			return errnoFault
		}
		r.pay(hostCallFuel)
		buffer, ok := r.bytes(vector, vector>>32)
		if !ok {
			return errnoFault
		}
		total += move(buffer)
	}
	if !r.memory.WriteUint32Le(uint32(args[3]), uint32(total)) {
		return errnoFault
	}
	return errnoSuccess
}
