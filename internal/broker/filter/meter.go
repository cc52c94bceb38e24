package filter

import (
	"encoding/binary"
	"math"
	"slices"
)

// outOfMemory is put in the fuel global when the memory cannot grow. No charge
// is large enough to reach it.
const outOfMemory = math.MinInt64

// A meter writes the instructions that keep the budget.
type meter struct {
	ownGlobals                               uint32
	getFuel, setFuel, getScratch, setScratch []byte
}

// meterCode rewrites a code section whose module has ownGlobals globals.
func meterCode(section []byte, ownGlobals uint32) ([]byte, error) {
	if section == nil {
		return nil, nil
	}
	global := func(op byte, offset uint64) []byte {
		return binary.AppendUvarint([]byte{op}, uint64(ownGlobals)+offset)
	}
	m := meter{
		ownGlobals, global(opGlobalGet, 0), global(opGlobalSet, 0), global(opGlobalGet, 1), global(opGlobalSet, 1),
	}
	r := &reader{rest: section}
	var bodies []byte
	count := r.each(func() {
		body := &reader{rest: r.sized()}
		bodies = appendSized(bodies, m.function(body))
		r.failWith(body.err)
	})
	if r.more() {
		r.fail("the code section is longer than its functions")
	}
	return append(binary.AppendUvarint(nil, uint64(count)), bodies...), r.err
}

// function cuts a body into runs that control enters only at the top, and
// makes each pay for all its instructions before the first of them.
func (m meter) function(r *reader) []byte {
	start := r.rest
	var locals int64
	r.each(func() {
		locals += int64(r.uint())
		checkValueType(r)
	})
	if locals > maxLocals {
		r.fail("a function has over %d locals", maxLocals)
	}
	out := slices.Clone(r.since(start))

	var run []byte
	cost := 1 + locals // a call sets every local to zero
	for depth := 1; depth > 0 && r.err == nil; {
		start := r.rest
		op := r.byte()
		if bulk := skipImmediates(r, op, m.ownGlobals); bulk {
			run = m.appendBulkCharge(run)
		}
		run = append(run, r.since(start)...)
		switch op {
		case opMemoryGrow:
			run = m.appendGrowthCheck(run)
		case opBlock, opLoop, opIf:
			depth++
		case opEnd:
			depth--
		}
		if op != opBlock && op != opLoop && op != opEnd { // these only mark places
			cost++
		}
		if op == opLoop || op == opIf || op == opElse || op == opEnd || op == opBrIf {
			out = append(m.appendCharge(out, cost), run...)
			run, cost = run[:0], 0
		}
	}
	if r.more() {
		r.fail("a function goes on after its end")
	}
	return out
}

func (m meter) appendCharge(out []byte, cost int64) []byte {
	if cost == 0 {
		return out
	}
	out = append(out, m.getFuel...)
	out = appendSigned(append(out, opI64Const), cost)
	return m.appendPayment(out)
}

// appendBulkCharge pays for the byte count on top of the stack, and leaves it there.
func (m meter) appendBulkCharge(out []byte) []byte {
	out = append(out, slices.Concat(m.setScratch, m.getFuel, m.getScratch)...)
	out = append(out, opI64ExtendU, opI64Const, bytesPerFuel, opI64DivU)
	return append(m.appendPayment(out), m.getScratch...)
}

// appendPayment takes the fuel and a cost from the stack, stores the
// difference, and traps if that is below zero.
func (m meter) appendPayment(out []byte) []byte {
	out = append(out, opI64Sub)
	out = append(out, m.setFuel...)
	out = append(out, m.getFuel...)
	return append(out, opI64Const, 0, opI64LtS, opIf, typeEmpty, opUnreachable, opEnd)
}

// appendGrowthCheck ends the run when memory.grow has failed, so that the
// refusal names the cause whatever the filter would have done next.
func (m meter) appendGrowthCheck(out []byte) []byte {
	out = append(out, slices.Concat(m.setScratch, m.getScratch)...)
	out = appendSigned(append(out, opI32Const), -1)
	out = appendSigned(append(out, opI32Eq, opIf, typeEmpty, opI64Const), outOfMemory)
	out = append(out, m.setFuel...)
	out = append(out, opUnreachable, opEnd)
	return append(out, m.getScratch...)
}
