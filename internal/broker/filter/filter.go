// Package filter runs WebAssembly programs over messages.
//
// A filter is a WASI command: the message is its standard input, the new
// message its standard output, and any exit status but 0 refuses the message.
// It starts afresh for each message, and has no files, network, real clock or
// real randomness. Its code is rewritten at load to count instructions, so the
// same message costs the same on every run.
package filter

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/sys"

	"github.com/airlock/airlock/internal/base/hint"
)

// A Filter is a loaded program. It is safe for concurrent use.
type Filter struct {
	runtime wazero.Runtime
	module  wazero.CompiledModule
	limits  Limits
	slots   chan struct{} // one for each run, so that memory is bounded under load
}

// A Refusal is a run that did not end well. Nothing in it comes from the message.
type Refusal struct {
	Rule, Detail string
}

func (r *Refusal) Error() string { return r.Detail }

// ReadModule reads a module's file.
func ReadModule(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the filter: %w", err)
	}
	defer file.Close()
	module, err := io.ReadAll(io.LimitReader(file, maxModuleBytes+1))
	if len(module) > maxModuleBytes {
		return nil, fmt.Errorf("the filter %s is over the limit of %d bytes", path, maxModuleBytes)
	}
	return module, err
}

// Digest returns the hex SHA-256 digest that pins a module.
func Digest(module []byte) string {
	sum := sha256.Sum256(module)
	return hex.EncodeToString(sum[:])
}

// Load prepares a module, if it has the given SHA-256 digest.
func Load(ctx context.Context, module []byte, digest string, limits Limits) (*Filter, error) {
	if actual := Digest(module); !strings.EqualFold(actual, digest) {
		return nil, hint.Wrap(errors.New("its digest is not the pinned one"),
			"if this is the filter that you mean, set sha256 = %q", actual)
	}
	metered, err := instrument(module)
	if err != nil {
		return nil, err
	}
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 &^ api.CoreFeatureSIMD).
		WithMemoryLimitPages(uint32(min(limits.Memory, MaxMemory) / pageBytes))
	f := &Filter{
		runtime: wazero.NewRuntimeWithConfig(ctx, config),
		limits:  limits,
		slots:   make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	if err := f.compile(ctx, metered); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Filter) compile(ctx context.Context, metered []byte) (err error) {
	if f.module, err = f.runtime.CompileModule(ctx, metered); err != nil {
		return err
	}
	start := f.module.ExportedFunctions()["_start"]
	if start == nil || len(start.ParamTypes()) > 0 || f.module.ExportedMemories()["memory"] == nil {
		return hint.New("it is not a WASI command, which exports _start and memory",
			"build it with GOOS=wasip1 GOARCH=wasm go build")
	}
	if err := instantiateWASI(ctx, f.runtime, f.module); err != nil {
		return err
	}
	trial, err := f.instantiate(ctx)
	if err != nil {
		return err
	}
	return trial.Close(ctx)
}

func (f *Filter) instantiate(ctx context.Context) (api.Module, error) {
	return f.runtime.InstantiateModule(ctx, f.module, wazero.NewModuleConfig().WithName("").WithStartFunctions())
}

// Close frees the compiled code. No run may be under way.
func (f *Filter) Close() error { return f.runtime.Close(context.Background()) }

// Run passes message through the filter, and returns its output and the fuel
// that it used. The error is a [*Refusal] unless the filter could not start.
func (f *Filter) Run(ctx context.Context, message []byte) (output []byte, used int64, err error) {
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	instance, err := f.instantiate(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer instance.Close(ctx)

	r := &run{
		input:     message,
		maxOutput: f.limits.Output,
		fuel:      instance.ExportedGlobal(fuelExport).(api.MutableGlobal),
		memory:    instance.Memory(),
	}
	r.fuel.Set(uint64(f.limits.Fuel))
	_, err = instance.ExportedFunction("_start").Call(context.WithValue(ctx, runKey{}, r))

	left := int64(r.fuel.Get())
	used = f.limits.Fuel - max(left, 0)
	exit, exited := errors.AsType[*sys.ExitError](err)
	switch {
	case left == outOfMemory:
		return nil, used, &Refusal{
			"filter_memory", fmt.Sprintf("the filter asked for over %d bytes of memory", f.limits.Memory),
		}
	case left < 0:
		return nil, used, &Refusal{
			"filter_fuel", fmt.Sprintf("the filter ran over its budget of %d instructions", f.limits.Fuel),
		}
	case r.overflowed:
		return nil, used, &Refusal{"filter_output", fmt.Sprintf("the filter wrote over %d bytes", f.limits.Output)}
	case exited && exit.ExitCode() != 0:
		return nil, used, &Refusal{"filter_refused", "the filter refused the message"}
	case err != nil && !exited:
		return nil, used, &Refusal{"filter_trap", "the filter crashed"}
	}
	return r.output, used, nil
}
