// Package hint gives an error its cure: what the user can type or change.
package hint

import (
	"errors"
	"fmt"
)

// An Error is a failure with its cure.
type Error struct {
	Err  error
	Hint string
}

func (e *Error) Error() string { return e.Err.Error() + "\nhint: " + e.Hint }

func (e *Error) Unwrap() error { return e.Err }

// New returns an error with a fixed cause and cure.
func New(cause, cure string) error { return &Error{errors.New(cause), cure} }

// Wrap gives err a cure, formatted as by [fmt.Sprintf].
func Wrap(err error, format string, args ...any) error {
	return &Error{err, fmt.Sprintf(format, args...)}
}

// Text returns err as a person should read it, with its cure on a line of its own.
func Text(err error) string { return err.Error() }
