package recon

import (
	"path"
	"slices"
	"strings"
)

// A Launch is how a package or an image is started as a server.
type Launch struct {
	// Program is the package's program, if it is not the default one; in an image, the file that runs.
	Program string
	Args    []string
	Env     map[string]string
	// Image names the root that an image's server runs in, as Argv in the folder Dir.
	Image, Dir string
	Argv       []string
}

// A launcher fetches a package and starts it. An option that it does not list may
// change what is fetched, as --registry and --with do, so the package is then unknown.
type launcher struct {
	commands, scheme string
	flags            string // options without a value
	valued           string // options whose value does not change what is fetched
	from             string // options that name the package, after which the operand is the program
	// redirects are the starts of the variables, and the names of the files, that name another registry.
	redirects string
}

var launchers = []launcher{
	{
		"npx, bunx, pnpx, npm exec, npm x, pnpm dlx, yarn dlx, bun x", "npm:",
		"-y --yes -q --quiet -s --silent --bun --prefer-online --no-update-notifier --", "--loglevel", "-p --package",
		"NPM_CONFIG_ YARN_ BUN_CONFIG_ .npmrc .yarnrc.yml bunfig.toml",
	},
	{
		"uvx, uv tool run, pipx run", "pypi:",
		"-q --quiet --refresh --isolated -n --no-cache --native-tls --system-certs --", "-p --python", "--from --spec",
		"UV_ PIP_ uv.toml pip.conf",
	},
	{
		"docker run, docker container run, docker compose, podman run, nerdctl run", "oci:",
		"-i -t -it -ti --interactive --rm --init -q --quiet --read-only --privileged",
		"-e --env --env-file -v --volume --mount --name --network --net -p --publish --pull -u --user " +
			"--cap-drop --security-opt -l --label -m --memory --cpus --add-host", "",
		"DOCKER_HOST DOCKER_CONTEXT",
	},
}

// findSource fills in the target that a server's declaration fetches or connects to.
func (s *survey) findSource(server *Server) {
	if len(server.Argv) == 0 {
		if !strings.Contains(server.URL, "${") {
			server.Source = "mcp:" + server.URL
		}
		return
	}
	words := slices.Clone(server.Argv)
	if len(words) > 2 && strings.EqualFold(words[0], "cmd") && strings.EqualFold(words[1], "/c") {
		words = words[2:]
	}
	words[0] = programName(words[0])
	for _, l := range launchers {
		for command := range strings.SplitSeq(l.commands, ", ") {
			verbs := strings.Fields(command)
			named := len(words) > len(verbs) && slices.Equal(words[:len(verbs)], verbs)
			if named && command != "docker compose" && !s.redirects(l, server) { // which names its images in a file
				server.Source, server.Launch = l.parse(words[len(verbs):], server.Env)
			}
		}
	}
}

func programName(word string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".cmd"), ".exe")
}

func (s *survey) redirects(l launcher, server *Server) bool {
	for sign := range strings.FieldsSeq(l.redirects) {
		for name := range server.Env {
			if strings.HasPrefix(strings.ToUpper(name), sign) {
				return true
			}
		}
		file := s.File(path.Join(s.home(server.Path), sign))
		if file != nil && (l.scheme != "npm:" || strings.Contains(strings.ToLower(file.Text), "registr")) {
			return true
		}
	}
	return false
}

// parse reads what follows the launcher's name.
func (l launcher) parse(words []string, env map[string]string) (source string, launch *Launch) {
	launch = &Launch{Env: env}
	if l.scheme == "oci:" { // a container gets only the variables that are named
		launch.Env = map[string]string{}
	}
	in := func(list, option string) bool { return slices.Contains(strings.Fields(list), option) }
	for ; len(words) > 0 && strings.HasPrefix(words[0], "-"); words = words[1:] {
		option, value, attached := strings.Cut(words[0], "=")
		if in(l.flags, option) {
			continue
		}
		if !attached && len(words) > 1 {
			value, words = words[1], words[1:]
		}
		switch name, setting, isSet := strings.Cut(value, "="); {
		case in(l.from, option) && source == "":
			source = value
		case !in(l.valued, option):
			return "", nil
		case option != "-e" && option != "--env":
		case isSet:
			launch.Env[name] = setting
		default:
			launch.Env[name] = env[name]
		}
	}
	if len(words) == 0 {
		return "", nil
	}
	if launch.Args = words[1:]; source == "" {
		source = words[0]
	} else {
		launch.Program = words[0]
	}
	// A path or a variable names nothing that a registry has.
	if source == "" || source == Withheld || strings.ContainsAny(source[:1], "./~") || strings.Contains(source, "$") {
		return "", nil
	}
	return l.scheme + source, launch
}
