package recon

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

// A Dependency is code that the artifact needs and does not hold. It is listed,
// not fetched.
type Dependency struct {
	Ecosystem string `json:"ecosystem"` // "npm" or "pypi"
	Name      string `json:"name"`
	Version   string `json:"version,omitempty"` // a range, or a URL
	Path      string `json:"path"`
	Line      int    `json:"line"`
	// Optional marks one without which the package is still installed.
	Optional bool `json:"optional,omitempty"`
}

// lifecycleSteps are the scripts that npm runs by itself when a package is
// installed or removed.
var lifecycleSteps = [...]string{
	"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare", "preuninstall",
	"uninstall", "postuninstall",
}

func (s *survey) readPackage(file *File, tree *node) {
	installed := strings.Contains("/"+file.Path, "/node_modules/")
	for _, script := range tree.get("scripts").children() {
		switch {
		case script.value == "":
		case slices.Contains(lifecycleSteps[:], script.key) && (!installed || strings.HasSuffix(script.key, "install")):
			s.addEntry(file, Entry{Kind: Lifecycle, Name: script.key, Line: script.line, Command: script.value})
		case !installed:
			s.addEntry(file, Entry{Kind: Snippet, Name: script.key, Line: script.line, Command: script.value})
		}
	}
	if installed {
		return
	}
	isServer := tree.get("mcpName") != nil
	for _, section := range []string{"dependencies", "optionalDependencies", "peerDependencies"} {
		for _, needed := range tree.get(section).children() {
			optional := section == "optionalDependencies" ||
				section == "peerDependencies" &&
					tree.get("peerDependenciesMeta").get(needed.key).text("optional") == "true"
			s.Dependencies = append(s.Dependencies, Dependency{
				"npm", needed.key, needed.value, file.Path, needed.line, optional,
			})
			isServer = isServer || strings.HasPrefix(needed.key, "@modelcontextprotocol/") || needed.key == "fastmcp"
		}
	}
	bins := tree.get("bin").children()
	if single := tree.get("bin"); single != nil && single.value != "" {
		bins = []*node{{key: path.Base(cmp.Or(tree.text("name"), "bin")), value: single.value, line: single.line}}
	}
	dir := path.Dir(file.Path)
	var programs []program
	for _, bin := range bins {
		if script := s.File(path.Join(dir, bin.value)); script != nil && argvFor(script, dir) != nil {
			programs = append(programs, program{name: bin.key, line: bin.line, argv: argvFor(script, dir)})
			isServer = isServer || servesMCP(script)
		}
	}
	s.addPrograms(file, tree.text("name"), isServer, programs)
}

// A program is a command that installing a package puts on the PATH.
type program struct {
	name string
	line int
	argv []string
	env  map[string]string
}

// addPrograms lists a package's programs. Of a server's, the one that a launcher
// would start is the server; the others are tools beside it.
func (s *survey) addPrograms(file *File, name string, isServer bool, programs []program) {
	atTop := path.Dir(file.Path) == "." || strings.HasSuffix(path.Dir(file.Path), ".dist-info")
	chosen := slices.IndexFunc(programs, func(p program) bool { return p.name == path.Base(name) })
	if launch := s.Launch; atTop && launch != nil {
		if launch.Argv != nil {
			return
		}
		if launch.Program != "" {
			chosen = slices.IndexFunc(programs, func(p program) bool { return p.name == launch.Program })
			isServer = chosen >= 0
		} else {
			isServer = true
		}
	} else if chosen < 0 || !strings.Contains(name, "mcp") {
		chosen = max(chosen, slices.IndexFunc(programs, func(p program) bool {
			return strings.Contains(p.name, "mcp")
		}))
	}
	isServer = isServer || strings.Contains(name, "mcp") && (!atTop || s.Launch == nil)
	for i, p := range programs {
		if !isServer || i != max(chosen, 0) {
			s.addEntry(file, Entry{Kind: Bin, Name: p.name, Line: p.line, Argv: p.argv, Env: p.env})
			continue
		}
		server := &Server{Name: p.name, Line: p.line, Argv: p.argv, Env: map[string]string{}, Own: true}
		if atTop && s.Launch != nil {
			server.Argv = slices.Concat(p.argv, s.Launch.Args)
			maps.Copy(server.Env, s.Launch.Env)
		}
		maps.Copy(server.Env, p.env)
		s.addServer(file, server)
		s.serves = s.serves || atTop
	}
}

// addLaunch lists the command of an image, and reports a package that is started
// as a server and has no such program.
func (s *survey) addLaunch() {
	switch launch := s.Launch; {
	case launch == nil || s.serves:
	case launch.Argv != nil && len(s.Files) > 0:
		file := cmp.Or(s.File(launch.Program), s.Files[0])
		s.addServer(file, &Server{Name: path.Base(file.Path), Argv: launch.Argv, Env: launch.Env, Own: true})
		s.serves = true
	default:
		s.report(finding.NotExamined, finding.High, ".", "is started as a server, and its program was not found")
	}
}

func (s *survey) readRequirements(file *File) {
	number := 0
	for line := range strings.Lines(file.Text) {
		number++
		line, _, _ = strings.Cut(" "+line, " #")
		if line = strings.TrimSpace(line); line != "" && (line[0] != '-' || strings.Contains(line, "://")) {
			s.addRequirement(file, line, number)
		}
	}
}

func (s *survey) addRequirement(file *File, requirement string, line int) {
	name, version := requirement, ""
	if end := strings.IndexAny(requirement, " <>=!~@;[+:("); end >= 0 {
		name, version = requirement[:end], strings.TrimSpace(requirement[end:])
	}
	if strings.Contains(requirement, "://") && !strings.HasPrefix(version, "@") {
		version = requirement
	}
	s.Dependencies = append(s.Dependencies, Dependency{"pypi", name, version, file.Path, line, false})
}
