package run_test

import (
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestPnpmGoesOnFromTheHostsInstall(t *testing.T) {
	for name, c := range map[string]struct{ bin, folder string }{
		"at the root":                     {"tool/bin", "."},
		"in a folder, beside its program": {".local/share/pnpm", "apps/web"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := testenv.NewUser(t)
			u.Env = append(u.Env, "PATH="+u.Home+"/"+c.bin+":/usr/bin:/bin")
			u.Write(".gitignore", "node_modules\n")
			u.Write(c.folder+"/package.json", "{}")
			u.Must("sh", "-ec", `mkdir -p ~/$1 ~/node_modules; cp -r "$0" ~/node_modules; ln -s ~/node_modules/pnpm/bin/pnpm.cjs ~/$1/pnpm; cd $2
				for name in first second; do
					mkdir package; echo '{"name": "'$name'", "version": "1.0.0"}' >package/package.json; tar -czf $name.tgz package; rm -r package
				done
				pnpm add --offline ./first.tgz; touch ~/.local/share/pnpm/store/the-hosts`, testenv.Installed(t, "npm/node_modules/pnpm"), c.bin, c.folder)
			commitAll(u)

			const store = "~/.local/share/pnpm/store"
			inside(u, "cd "+c.folder+" && pnpm add --offline ./second.tgz && touch "+store+"/kept")
			wantEqual(t, u.Must("airlock", "resume", "--", "sh", "-c", "ls "+store), "kept\nv10\n")
			u.Must("airlock", "apply", "--flagged")
			wantEqual(t, u.Must("sh", "-c", "git status --porcelain | sed 's/apps.web.//'"), " M package.json\n M pnpm-lock.yaml\n")
			wantEqual(t, u.Must("sh", "-c", "ls "+store), "the-hosts\nv10\n")
		})
	}
}
