package toolchain

import "strings"

// MoveHome is for a sandbox whose home folder is not at the path of the user's.
// Programs are then installed below that one, since it can be written to.
func (p *Plan) MoveHome(users, inside string) {
	from, to := Machine{Home: users}.installsFolder(""), Machine{Home: inside}.installsFolder("")
	for i, entry := range p.Env {
		p.Env[i] = strings.ReplaceAll(entry, from, to)
	}
}
