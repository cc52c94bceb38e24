package python

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"

	"github.com/airlock/airlock/internal/base/hint"
)

// Rules is the [python] section of a policy. The zero value allows no import,
// builtin or attribute.
type Rules struct {
	// Modules may be imported, and any of their public members used.
	Modules []string `toml:"modules" json:"modules,omitempty"`
	// Members lists, for other modules, the members that may be used.
	Members map[string][]string `toml:"members" json:"members,omitempty"`
	// Builtins may be used without an import.
	Builtins []string `toml:"builtins" json:"builtins,omitempty"`
	// Attributes may be used on any value.
	Attributes []string `toml:"attributes" json:"attributes,omitempty"`
	// Folders are absolute paths that count as part of the work folder.
	Folders []string `toml:"folders" json:"folders,omitempty"`
	// Tolerate names dangers that are reported as unknown instead of harmful.
	Tolerate []string `toml:"tolerate" json:"tolerate,omitempty"`
	// Deny names modules, members ("os.getcwd") and builtins that are harmful
	// whatever the other lists say.
	Deny []string `toml:"deny" json:"deny,omitempty"`

	own func(module string) bool
}

// Strict returns the rules for offline computation and data analysis. The lists
// are shared: change them only through [Rules.Extend].
func Strict() Rules { return strictRules() }

// Dev returns the rules for everyday work in a repository, shared as [Strict]'s are.
func Dev() Rules { return devRules() }

var (
	strictRules = sync.OnceValue(newStrict)
	devRules    = sync.OnceValue(func() Rules { return newDev(Strict()) })
)

func newStrict() Rules {
	return Rules{
		Modules:  strings.Fields(wholeModules),
		Members:  memberLists(standardMembers, analysisMembers, scienceMembers),
		Builtins: strings.Fields(safeBuiltins),
		Attributes: strings.Fields(specialAttributes + standardAttributes + analysisAttributes + scienceAttributes +
			serviceAttributes),
		Folders: []string{"/work"},
	}
}

func newDev(strict Rules) Rules {
	rules := strict.Extend(Rules{
		Members:    memberLists(devMembers),
		Attributes: strings.Fields(devAttributes),
		Tolerate: []string{
			process, network, dynamicCode, unpickling, nativeCode, reflection, environment, outsideWrite,
		},
	})
	rules.Folders = []string{"/tmp"}
	return rules
}

// A memberRow allows some members of one module.
type memberRow struct{ module, names string }

func memberLists(tables ...[]memberRow) map[string][]string {
	lists := make(map[string][]string, len(standardMembers)+len(analysisMembers)+len(scienceMembers))
	for _, table := range tables {
		for _, row := range table {
			lists[row.module] = strings.Fields(row.names)
		}
	}
	return lists
}

// Extend returns r with more's entries added to each list.
func (r Rules) Extend(more Rules) Rules {
	members := make(map[string][]string, len(r.Members)+len(more.Members))
	maps.Copy(members, r.Members)
	for module, names := range more.Members {
		members[module] = append([]string{}, slices.Concat(members[module], names)...) // nil would change the digest
	}
	return Rules{
		Modules:    slices.Concat(r.Modules, more.Modules),
		Members:    members,
		Builtins:   slices.Concat(r.Builtins, more.Builtins),
		Attributes: slices.Concat(r.Attributes, more.Attributes),
		Folders:    slices.Concat(r.Folders, more.Folders),
		Tolerate:   slices.Concat(r.Tolerate, more.Tolerate),
		Deny:       slices.Concat(r.Deny, more.Deny),
	}
}

// Validate reports an entry that could never match, so that a slip in a policy
// file does not pass for a rule.
func (r Rules) Validate() error {
	for _, name := range slices.Concat(r.Modules, r.Deny, slices.Sorted(maps.Keys(r.Members))) {
		if slices.ContainsFunc(strings.Split(name, "."), isNotName) {
			return hint.Wrap(fmt.Errorf("%q is not a dotted Python name", name),
				`write it like "scipy.stats", without wildcards`)
		}
	}
	names := slices.Concat(r.Builtins, r.Attributes, slices.Concat(slices.Collect(maps.Values(r.Members))...))
	if at := slices.IndexFunc(names, isNotName); at >= 0 {
		return hint.Wrap(fmt.Errorf("%q is not a plain Python name", names[at]),
			`list a module's members as in members."os.path" = ["join"]`)
	}
	for _, folder := range r.Folders {
		if !strings.HasPrefix(folder, "/") {
			return hint.Wrap(fmt.Errorf("the folder %q is not an absolute path", folder), `write it like "/data"`)
		}
	}
	tolerable := Dev().Tolerate
	for _, name := range r.Tolerate {
		if !slices.Contains(tolerable, name) {
			return hint.Wrap(fmt.Errorf("%q is not a danger that can be tolerated", name),
				"choose from %s", strings.Join(tolerable, ", "))
		}
	}
	return nil
}

func isNotName(name string) bool { return name == "" || strings.ContainsFunc(name, separatesWords) }

// isModule reports whether name may be imported.
func (r *Rules) isModule(name string) bool {
	_, listed := r.Members[name]
	return listed || slices.Contains(r.Modules, name)
}

// lists reports whether a dotted name is allowed in so many words.
func (r *Rules) lists(name string) bool {
	module, member := splitLast(name)
	if module == "builtins" && slices.Contains(r.Builtins, member) {
		return true
	}
	return slices.Contains(r.Members[module], member)
}

// wholeModuleOf returns the longest entry of Modules that name lies in, or "".
func (r *Rules) wholeModuleOf(name string) string {
	top, _, _ := strings.Cut(name, ".")
	for name != "" && !slices.Contains(r.Modules, name) {
		name, _ = splitLast(name)
	}
	// A file of the project must not open a library of the same name.
	if name == "" && r.own != nil && !syntax.InLibrary(top) && !r.isModule(top) && dangerBelow(top, "") == nil &&
		r.own(top) {
		return top
	}
	return name
}

// WithProject returns r with the modules for which own is true counted among Modules.
func (r Rules) WithProject(own func(module string) bool) Rules {
	r.own = own
	return r
}

func (r *Rules) denies(name string) bool {
	return slices.ContainsFunc(r.Deny, func(entry string) bool {
		return isWithin(name, entry, ".") || name == "builtins."+entry
	})
}
