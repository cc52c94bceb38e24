package cli

import (
	"slices"

	"github.com/spf13/pflag"
)

// noWord is the value of an [optionalWord] that has none after an equals sign.
const noWord = " "

// An optionalWord is a flag whose value may be left out, and may follow after a
// space. The library takes such a value only after an equals sign.
type optionalWord struct {
	flags *pflag.FlagSet
	value string
	next  int // the index of the argument that follows the flag
}

func (o *optionalWord) String() string { return o.value }
func (o *optionalWord) Type() string   { return "string" }

func (o *optionalWord) Set(value string) error {
	o.value, o.next = value, o.flags.NArg()
	return nil
}

// take returns the flag's value and the other arguments. A lone argument stays
// one if isArgument says so.
func (o *optionalWord) take(args []string, isArgument func(string) bool) (string, []string) {
	switch {
	case o.value != noWord:
		return o.value, args
	case o.next >= len(args) || len(args) == 1 && isArgument(args[0]):
		return "", args
	}
	return args[o.next], slices.Delete(slices.Clone(args), o.next, o.next+1)
}
