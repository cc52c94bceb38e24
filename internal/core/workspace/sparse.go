package workspace

import "slices"

// withoutSparse drops the changes that only narrow or widen a sparse checkout.
// They are no work, and applied they would delete or add tracked files.
func (d *Diff) withoutSparse(changes []*Change) []*Change {
	dropped := map[*Change]bool{}
	for _, k := range d.checkouts {
		if k.end == nil {
			continue
		}
		hidden := map[string]bool{}
		for _, name := range k.end.Sparse {
			hidden[join(k.repo.name, string(name))] = true
		}
		folders := map[string]bool{} // above what is dropped; a file that is applied makes its own
		for _, c := range k.changes {
			if c.IsFolder() {
				continue
			}
			staged := k.files[rawPath(c.name)].Staged
			drop := c.Kind == Deleted && hidden[c.name] ||
				c.Kind == Added && staged != "" && c.newContent().isBlob(staged)
			for dir := parent(c.name); dir != ""; dir = parent(dir) {
				folders[dir] = folders[dir] || drop
			}
			dropped[c] = drop
		}
		k.changes = slices.DeleteFunc(k.changes, func(c *Change) bool {
			dropped[c] = dropped[c] || c.IsFolder() && c.Kind != Modified && folders[c.name]
			return dropped[c]
		})
	}
	return slices.DeleteFunc(changes, func(c *Change) bool { return dropped[c] })
}
