package frozen

import (
	"crypto/sha256"
	"fmt"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// A plan is the sum of the recipes that a project calls for.
type plan struct {
	steps        []installation
	env, offline []string
	byTime       bool
	// key is the same for plans that can share what they have installed.
	key string
}

// An installation is one command that gets dependencies.
type installation struct {
	argv []string
	// files are what it reads beside the project.
	files []sandbox.File
	// Unless once is set it runs every time, which its cache makes quick.
	once bool
	// perTree is once for each state of the project.
	perTree bool
	// instead, which may be nil, returns what to run after this output and why, or nothing.
	instead func(Output) (argv []string, why string)
}

// plain returns installations that are no more than their commands.
func plain(commands ...[]string) (steps []installation) {
	for _, argv := range commands {
		steps = append(steps, installation{argv: argv})
	}
	return steps
}

// plan puts the given commands, unless they are nil, in place of the recipes' own.
func (t *Tree) plan(given *[][]string) (p plan) {
	project, identity := t.Files.FS(), sha256.New()
	for _, r := range recipes() {
		manifests := r.found(project)
		if len(manifests) == 0 {
			continue
		}
		for _, name := range manifests {
			fmt.Fprintf(identity, "%q %x\n", name, sha256.Sum256(readManifest(project, name)))
		}
		if r.layout != nil {
			p.env = append(p.env, r.layout(t.Root, project)...)
		}
		if given != nil && len(*given) == 0 {
			continue
		}
		p.env, p.offline, p.byTime = append(p.env, r.env...), append(p.offline, r.offline...), p.byTime || r.byTime
		p.steps = append(p.steps, r.steps(project)...)
	}
	if given != nil {
		p.steps = plain(*given...)
	}
	fmt.Fprintf(identity, "%q %q %q %q", t.Root, t.options.Tier.Name(), t.env, t.options.Env)
	for _, each := range p.steps {
		fmt.Fprintf(identity, " %q %t", each.argv, each.once)
	}
	p.key = fmt.Sprintf("%x", identity.Sum(nil)[:16])
	return p
}
