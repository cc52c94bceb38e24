// Package hint gives an error its cure: what the user can type or change.
package hint

import (
	"errors"
	"fmt"
	"strings"
)

// An Error is a failure with its cure.
type Error struct {
	Err  error
	Hint string
}

func (e *Error) Error() string { return Join(e.Err.Error(), e.Hint) }

// Cure returns the hint.
func (e *Error) Cure() string { return e.Hint }

func (e *Error) Unwrap() error { return e.Err }

// New returns an error with a fixed cause and cure.
func New(cause, cure string) error { return &Error{errors.New(cause), cure} }

// Wrap gives err a cure, formatted as by [fmt.Sprintf].
func Wrap(err error, format string, args ...any) error {
	return &Error{err, fmt.Sprintf(format, args...)}
}

// Text returns err as a person should read it, with its cure on a line of its own.
func Text(err error) string { return err.Error() }

// A cured error knows its cure, and prints it as [Join] does.
type cured interface {
	error
	Cure() string
}

// Join returns a cause as a person reads it, with any cure on a line of its own.
func Join(cause, cure string) string {
	if cure == "" {
		return cause
	}
	return cause + "\nhint: " + cure
}

// Split returns an error's cause and its cure, which is empty if it has none.
func Split(err error) (cause, cure string) {
	if e, ok := errors.AsType[cured](err); ok && e.Cure() != "" {
		return strings.Replace(err.Error(), Join("", e.Cure()), "", 1), e.Cure()
	}
	return err.Error(), ""
}

// Has reports whether an error has a cure.
func Has(err error) bool {
	_, cure := Split(err)
	return cure != ""
}
