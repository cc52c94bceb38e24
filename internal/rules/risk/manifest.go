package risk

import (
	"encoding/json"
	"path"
	"reflect"
)

// inertKeys lists the keys of package.json that only describe the package.
var inertKeys = []string{
	"version", "description", "keywords", "author", "contributors", "maintainers",
	"license", "homepage", "bugs", "funding", "private",
}

// JudgedByContent reports whether [OnlyInertEdits] understands a file.
func JudgedByContent(name string) bool { return path.Base(name) == "package.json" }

// OnlyInertEdits reports whether two versions of a package.json differ in
// nothing that decides what runs. A flag on every version bump would teach
// people to stop reading flags.
func OnlyInertEdits(before, after []byte) bool {
	var old, now map[string]any
	if json.Unmarshal(before, &old) != nil || json.Unmarshal(after, &now) != nil {
		return false
	}
	for _, key := range inertKeys {
		delete(old, key)
		delete(now, key)
	}
	return reflect.DeepEqual(old, now)
}
