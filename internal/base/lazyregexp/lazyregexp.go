// Package lazyregexp compiles a regular expression at its first use, so that no start pays for it.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New is [regexp.MustCompile], put off until the result is called.
func New(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
