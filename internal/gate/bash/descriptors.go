package bash

import (
	"maps"
	"slices"
	"strings"
)

// open remembers the file behind a descriptor. Through /dev/fd it can be opened
// anew, for writing even if it was only read.
func (c *checker) open(descriptor string, path value) {
	if c.opened == nil {
		c.opened = map[string][]string{}
	}
	if descriptor = strings.TrimLeft(descriptor, "0"); strings.HasPrefix(descriptor, "{") {
		descriptor = digits
	}
	names := c.resolveAll(path)
	for _, name := range slices.Concat(names, c.reopened(names...)) {
		if c.spend(len(c.opened[descriptor]) / 8); !isPlainDevice(name) && !slices.Contains(c.opened[descriptor],
			name) {
			c.opened[descriptor] = append(c.opened[descriptor], name)
		}
	}
}

// reopened returns the files that paths such as /dev/fd/3 may stand for.
func (c *checker) reopened(names ...string) []string {
	var files []string
	for _, name := range names {
		descriptor, found := strings.CutPrefix(name, "/dev/fd/")
		if i := slices.Index([]string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}, name); i >= 0 {
			descriptor, found = "012"[i:i+1], true
		}
		if !found {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(c.opened)) {
			// The shell picks the number for {name}<file, from 10 up.
			if key == strings.TrimLeft(descriptor, "0") || strings.Contains(descriptor, digits) ||
				key == digits && len(descriptor) == 2 {
				files = append(files, c.opened[key]...)
			}
		}
	}
	return files
}
