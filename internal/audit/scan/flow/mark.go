package flow

import (
	"slices"
)

// An origin is a kind of place that data comes from.
type origin uint8

const (
	credential     origin = iota // the content of a credential file
	projectSecret                // the content of a .env file
	environment                  // all environment variables
	secret                       // one variable that holds a secret
	private                      // history, transcripts and the like
	identity                     // who and where the user is
	local                        // any other file or input
	credentialPath               // the name of a credential file, after steps that were not followed
	download                     // the answer to a request
	remote                       // a socket, or what came from it
	session                      // a shell that waits for commands
	decoded
	assembled // text made from numbers or a cipher, as every parser also makes it
	encoded
)

// A mark says that a value holds data of some origin.
type mark struct {
	origin       origin
	what, vendor string
	at           position
	// guesses counts the steps on its way at which the analysis only assumed
	// that what went in came out.
	guesses int
}

// isFaint reports whether the mark rests on so many guesses that it probably
// stands for nothing. In a large program, such marks reach everywhere.
func (m mark) isFaint() bool {
	switch m.origin {
	case assembled:
		return m.guesses > maxAssembledGuesses
	case decoded, remote:
		return m.guesses > maxCodeGuesses
	}
	return m.guesses > maxGuesses
}

// marks are never changed in place, so values may share them.
type marks []mark

// find returns the surest mark of the first of the origins that there is one of.
func (ms marks) find(origins ...origin) (surest *mark) {
	for _, origin := range origins {
		for i := range ms {
			if ms[i].origin == origin && (surest == nil || ms[i].guesses < surest.guesses) {
				surest = &ms[i]
			}
		}
		if surest != nil {
			break
		}
	}
	return surest
}

func (ms marks) has(origins ...origin) bool { return ms.find(origins...) != nil }

func (ms marks) hasClear(origins ...origin) bool {
	return slices.ContainsFunc(ms, func(m mark) bool { return !m.isFaint() && slices.Contains(origins, m.origin) })
}

func (ms marks) index(m mark) int {
	return slices.IndexFunc(ms, func(old mark) bool { return old.origin == m.origin && old.what == m.what })
}

func (ms marks) with(more marks) marks {
	if len(ms) == 0 {
		return more
	}
	for _, m := range more {
		switch i := ms.index(m); {
		case i < 0 && (len(ms) < maxMarks || !ms.has(m.origin)):
			ms = append(slices.Clip(ms), m)
		case i >= 0 && m.guesses < ms[i].guesses:
			ms = slices.Clone(ms)
			ms[i] = m
		}
	}
	return ms
}

func (ms marks) without(origins ...origin) marks {
	if !ms.has(origins...) {
		return ms
	}
	return slices.DeleteFunc(slices.Clone(ms), func(m mark) bool { return slices.Contains(origins, m.origin) })
}

// guessed returns the marks after one more step that was not followed.
func (ms marks) guessed() marks {
	if !slices.ContainsFunc(ms, func(m mark) bool { return !m.isFaint() }) {
		return ms
	}
	ms = slices.Clone(ms)
	for i := range ms {
		ms[i].guesses++
	}
	return ms
}
