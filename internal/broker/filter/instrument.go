package filter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

const (
	wasmHeader = "\x00asm\x01\x00\x00\x00"

	// fuelExport names the global that holds what is left of the budget.
	fuelExport = "airlock.fuel"
)

// Section ids, from the WebAssembly specification.
const (
	sectionCustom byte = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

func sectionOrder() []byte {
	return []byte{
		sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
		sectionExport, sectionElement, sectionDataCount, sectionCode, sectionData,
	}
}

// instrument returns a module that does what the given one does, but pays for
// every instruction from a global and traps when that is spent. The globals
// that it adds come after the module's own, so no index moves. It does not
// validate the module: wazero validates the result.
func instrument(module []byte) ([]byte, error) {
	sections, err := splitSections(module)
	if err != nil {
		return nil, err
	}
	for _, check := range []struct {
		section byte
		item    func(*reader)
	}{{sectionType, checkType}, {sectionImport, checkImport}, {sectionTable, checkTable}} {
		r := &reader{rest: sections[check.section]}
		if !r.more() {
			continue
		}
		if count := r.each(func() { check.item(r) }); check.section == sectionTable && count > maxTables {
			r.fail("it has %d tables, and the limit is %d", count, maxTables)
		}
		if r.err != nil {
			return nil, r.err
		}
	}

	const mutable = 1
	fuel := []byte{typeI64, mutable, opI64Const, 0, opEnd}
	scratch := []byte{typeI32, mutable, opI32Const, 0, opEnd}
	var ownGlobals uint32
	if sections[sectionGlobal], ownGlobals, err = extend(sections[sectionGlobal], checkGlobal, fuel,
		scratch); err != nil {
		return nil, err
	}
	const kindGlobal = 3
	export := binary.AppendUvarint(append(appendSized(nil, []byte(fuelExport)), kindGlobal), uint64(ownGlobals))
	if sections[sectionExport], _, err = extend(sections[sectionExport], checkExport, export); err != nil {
		return nil, err
	}
	if sections[sectionCode], err = meterCode(sections[sectionCode], ownGlobals); err != nil {
		return nil, err
	}

	out := []byte(wasmHeader)
	for _, id := range sectionOrder() {
		if content := sections[id]; content != nil {
			out = appendSized(append(out, id), content)
		}
	}
	return out, nil
}

// splitSections returns the sections by id, without the custom ones.
func splitSections(module []byte) (map[byte][]byte, error) {
	body, ok := bytes.CutPrefix(module, []byte(wasmHeader))
	if !ok {
		return nil, errors.New("it is not a WebAssembly module")
	}
	sections := map[byte][]byte{}
	r, allowed := &reader{rest: body}, sectionOrder()
	for r.more() {
		id, content := r.byte(), r.sized()
		place := slices.Index(allowed, id)
		switch {
		case id == sectionCustom:
		case id == sectionStart:
			r.fail("it has a start section, where a filter exports _start")
		case place < 0:
			r.fail("section %d is unknown or out of place", id)
		default:
			sections[id], allowed = content, allowed[place+1:]
			// wazero allocates for a section's count before it reads the items.
			if count := (&reader{rest: content}).uint(); id != sectionDataCount && int64(count) > int64(len(content)) {
				r.fail("section %d is shorter than its %d items", id, count)
			}
		}
	}
	return sections, r.err
}

// extend adds items to a section, and returns how many it had. The old items
// are read first: a cut-off one would swallow the start of the new.
func extend(section []byte, check func(*reader), items ...[]byte) ([]byte, uint32, error) {
	if len(section) == 0 {
		section = []byte{0}
	}
	r := &reader{rest: section}
	count := r.each(func() { check(r) })
	if r.more() {
		r.fail("a section is longer than its items")
	}
	old := &reader{rest: section}
	old.uint()
	out := binary.AppendUvarint(nil, uint64(count)+uint64(len(items)))
	return slices.Concat(out, old.rest, slices.Concat(items...)), count, r.err
}

func checkType(r *reader) {
	const function = 0x60
	if form := r.byte(); form != function {
		r.fail("type form %#x is not supported", form)
	}
	parameters := r.each(func() { checkValueType(r) })
	results := r.each(func() { checkValueType(r) })
	if max(parameters, results) > maxSignature {
		r.fail("a function has over %d parameters or results", maxSignature)
	}
}

func checkValueType(r *reader) {
	if t := r.byte(); t < typeF64 || t > typeI32 {
		r.fail("value type %#x is not supported", t)
	}
}

func checkImport(r *reader) {
	const kindFunction = 0
	module, name := r.sized(), r.sized()
	if r.byte() != kindFunction || string(module) != wasiModule {
		r.failWith(fmt.Errorf("it imports %q from %q, and only the functions of %s exist", name, module, wasiModule))
	}
	r.uint()
}

func checkTable(r *reader) {
	const funcref = 0x70
	kind, hasMaximum := r.byte(), r.byte()
	if kind != funcref || hasMaximum > 1 {
		r.fail("only plain tables of functions are supported")
	}
	if size := r.uint(); size > maxTableEntries {
		r.fail("its table has %d entries, and the limit is %d", size, maxTableEntries)
	}
}

func checkGlobal(r *reader) {
	checkValueType(r)
	r.byte() // whether it is mutable
	op := r.byte()
	skipImmediates(r, op, 0)
	if op < opI32Const || op > opF64Const || r.byte() != opEnd {
		r.fail("a global does not start as a constant")
	}
}

func checkExport(r *reader) {
	r.sized()
	r.byte()
	r.uint()
}
