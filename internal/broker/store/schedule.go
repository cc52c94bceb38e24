package store

import (
	"container/heap"
	"time"
)

// A schedule sorts a queue's entries by what can happen to them next, so that
// no request has to walk past the messages that are held or not yet due.
type schedule struct {
	early entryHeap // not yet found to be due, soonest first
	ready entryHeap // due, oldest first
	spent entryHeap // due and out of attempts, oldest first
}

func newSchedule() *schedule {
	older := func(a, b *entry) bool { return a.arrival < b.arrival }
	sooner := func(a, b *entry) bool { return a.due.Before(b.due) }
	return &schedule{early: entryHeap{less: sooner}, ready: entryHeap{less: older}, spent: entryHeap{less: older}}
}

// set makes an entry due at a time, wherever it was before.
func (s *schedule) set(e *entry, due time.Time) {
	e.unschedule()
	e.due = due
	heap.Push(&s.early, e)
}

// advance moves on the entries that have become due.
func (s *schedule) advance(now time.Time, timing Timing) {
	for e := s.early.first(); e != nil && !e.due.After(now); e = s.early.first() {
		if e.unschedule(); timing.exhausted(e) {
			heap.Push(&s.spent, e)
		} else {
			heap.Push(&s.ready, e)
		}
	}
}

// reconsider has the next advance sort the due entries again.
func (s *schedule) reconsider() {
	for _, p := range []*entryHeap{&s.ready, &s.spent} {
		for e := p.first(); e != nil; e = p.first() {
			s.set(e, e.due)
		}
	}
}

// unschedule takes an entry off the schedule.
func (e *entry) unschedule() {
	if e.heap != nil {
		heap.Remove(e.heap, e.index)
	}
}

// An entryHeap is a [heap.Interface] whose entries know their places.
type entryHeap struct {
	entries []*entry
	less    func(a, b *entry) bool
}

func (p *entryHeap) first() *entry {
	if len(p.entries) == 0 {
		return nil
	}
	return p.entries[0]
}

func (p *entryHeap) Len() int           { return len(p.entries) }
func (p *entryHeap) Less(i, j int) bool { return p.less(p.entries[i], p.entries[j]) }

func (p *entryHeap) Swap(i, j int) {
	p.entries[i], p.entries[j] = p.entries[j], p.entries[i]
	p.entries[i].index, p.entries[j].index = i, j
}

func (p *entryHeap) Push(item any) {
	e := item.(*entry)
	e.heap, e.index = p, len(p.entries)
	p.entries = append(p.entries, e)
}

func (p *entryHeap) Pop() any {
	last := len(p.entries) - 1
	e := p.entries[last]
	p.entries[last], e.heap = nil, nil
	p.entries = p.entries[:last]
	return e
}
