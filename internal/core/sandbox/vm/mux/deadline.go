package mux

import "time"

// A deadline wakes a stream's waiters when it passes. The zero value never does.
type deadline struct {
	at    time.Time
	timer *time.Timer
}

func (d *deadline) passed() bool { return !d.at.IsZero() && time.Until(d.at) <= 0 }

func (s *Stream) set(d *deadline, at time.Time) error {
	s.update(func() {
		if d.timer != nil {
			d.timer.Stop()
		}
		*d = deadline{at: at}
		if left := time.Until(at); !at.IsZero() && left > 0 {
			d.timer = time.AfterFunc(left, func() { s.update(func() {}) })
		}
	})
	return nil
}
