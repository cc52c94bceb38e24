package fix_test

import (
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestAPatchReachesTheInstalledCopyOfALocalDependency(t *testing.T) {
	r := startRegistries(t)
	for name, program := range map[string]string{"pnpm": "pnpm/bin/pnpm.cjs", "Yarn": "yarn/bin/yarn.js"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := r.newUser(t)
			u.Write(".gitignore", "node_modules\n")
			u.Write("package.json", `{"name": "calc", "dependencies": {"two": "file:two"}}`)
			u.Write("two/package.json", `{"name": "two", "version": "1.0.0"}`)
			u.Write("two/index.js", "module.exports = '3'\n")
			commit(u)
			patch := diffOf(u, map[string]string{"two/index.js": "module.exports = '2'\n"})
			u.Must("node", testenv.Installed(t, "npm/node_modules/"+program), "install")
			u.Write("../checks.toml", printing("2", `node -p "require('two')"`))
			expect(t, judge(t, u, patch), 0, "pass", "")
		})
	}
}
