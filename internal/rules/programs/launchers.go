package programs

import "slices"

// A Launch says how a program may start a command that stands among its arguments.
type Launch uint8

// The ways to start a command.
const (
	// Unlisted means that the table has no such command of the program.
	Unlisted Launch = iota
	// Never means that the names of programs among its arguments are only names.
	Never
	// Here means that it runs on this machine.
	Here
	// Elsewhere means that it runs in a container or on another host, where
	// paths are other files but a database is as real.
	Elsewhere
)

// launchers says what each program does with a command. The first row that
// matches counts; one with subcommands needs one of them among the arguments.
var launchers = []struct {
	names, subcommands string
	launch             Launch
}{
	{"docker podman nerdctl docker-compose podman-compose kubectl oc k lxc incus", "exec run debug rsh", Elsewhere},
	{"gcloud fly flyctl heroku vagrant az aws kamal dokku adb", "ssh run exec execute-command shell", Elsewhere},
	{"ssh", "", Elsewhere},
	{"npm", "exec x run", Here},
	{"uv poetry pipenv pdm hatch pipx conda mamba micromamba pixi", "run", Here},
	{"bundle", "exec", Here},
	{"npx bunx pnpx uvx pnpm yarn bun python php ruby node dotnet sail", "", Here},
	{"docker podman nerdctl docker-compose podman-compose kubectl oc lxc vagrant adb hdfs hadoop", "", Never},
	{"aws gcloud gsutil az gh glab rclone git airlock", "", Never},
	{"apt apt-get apk dnf yum pacman brew conda npm pip uv poetry go cargo man tldr info whatis whereis ag ack", "",
		Never},
}

// Launches says whether a command may start another. A program that is
// [Unlisted] may, for all that is known.
func Launches(name string, args []string) Launch {
	for _, row := range launchers {
		starts := func(arg string) bool { return listed(row.subcommands, arg) }
		if listed(row.names, name) && (row.subcommands == "" || slices.ContainsFunc(args, starts)) {
			return row.launch
		}
	}
	return Unlisted
}

// TakesScript reports whether the word after a flag is usually code for a shell.
func TakesScript(flag string) bool {
	return listed("-c -lc -ec -C --command --cmd --exec --run -x", flag)
}
