package bash

import (
	"path"
	"slices"
	"strings"
)

const (
	dockerList = "-aqst -f= -n= --all --quiet --size --no-trunc --no-stream --filter= --format= --last="
	dockerLogs = "-ft -n= --follow --timestamps --no-color --no-log-prefix --tail= --since= --until="
	compose    = "-adqtV -f=code -p= --file=code --project-name= --profile= --all --quiet --detach --build " +
		"--no-cache --pull=? --wait --no-deps --force-recreate --remove-orphans --services --format= --follow " +
		"--timestamps --no-color --tail= --since="
	cluster = "-Aw -n= -o= -l= -c= --namespace= --context= --output= --selector= --container= --all-namespaces " +
		"--watch --previous --tail= --since= --sort-by= --field-selector= --show-labels --no-headers --client " +
		"--short --all"
)

// limitedPrograms holds the everyday commands of programs that can also do far
// more: those that only look, and those that build or run the project. In a row,
// of names the programs, and names has their first operands, with commas between
// the choices. With no names, the row is for any operands.
var limitedPrograms = []program{
	{of: "docker podman", flags: dockerList, operands: "text...",
		names: "ps,images,version,info,stats,port,image ls,volume ls,network ls,container ls,context ls,system df"},
	{of: "docker podman", names: "logs", flags: dockerLogs, operands: "text..."},
	{of: "docker podman", names: "build", operands: "inside...", traits: runsProject,
		flags: "-q -t= -f=code --tag= --file=code --target= --platform= --progress= --no-cache --pull --quiet --load"},
	{of: "docker podman", flags: compose, operands: "text...", traits: runsProject,
		names: "compose ps,compose logs,compose ls,compose version,compose build,compose pull,compose up," +
			"compose down,compose start,compose stop,compose restart"},
	{of: "docker-compose", names: "ps,logs,version,build,pull,up,down,start,stop,restart",
		flags: compose, operands: "text...", traits: runsProject},
	{of: "kubectl", flags: cluster, operands: "text...",
		names: "get,describe,top,explain,version,cluster-info,api-resources,rollout status,config current-context," +
			"config get-contexts"},
	{of: "kubectl", names: "logs", flags: "-fp --follow " + cluster, operands: "text..."},
	{of: "helm", names: "list,ls,status,history,version", flags: cluster, operands: "text..."},
	{of: "helm", names: "lint", flags: "-f=read --values=read --strict", operands: "inside..."},
	{of: "terraform tofu", names: "fmt,validate,version,providers", flags: "-check -diff -recursive -json -no-color",
		operands: "inside...", traits: wordFlags | runsProject},
	{of: "vercel", flags: "-j -n= --json --prod --logs --limit= --since= --environment=", operands: "text...",
		names: "ls,list,logs,inspect,whoami,env ls,env list,alias ls,dns ls,domains ls,project ls"},
	{of: "brew", names: "list,ls,info,outdated,services list", flags: "--versions --json=? --formula --cask",
		operands: "text package..."},
	{of: "systemctl", names: "status,is-active,is-enabled,list-units", flags: "-l --user --no-pager --type= --state=",
		operands: "text..."},
	{of: "ollama", names: "list,ls,ps,show", operands: "text..."},
	{of: "netstat", flags: "-46aelnprtuv"},
	{of: "sw_vers vm_stat lscpu locale"},
	{of: "ffprobe pdfinfo", flags: "-v= -of= -show_format -show_streams -show_entries= -hide_banner", operands: "read",
		traits: wordFlags},

	{of: "next nuxt nuxi astro vite remix svelte-kit storybook", operands: "inside...", traits: projectTool,
		names: "dev,build,start,serve,preview,lint,check,sync,typecheck,typegen,info"},
	{of: "turbo", operands: "inside...", traits: projectTool,
		names: "build,dev,lint,test,typecheck,run build,run dev,run lint,run test,run typecheck"},
	{of: "expo", names: "lint,start,config,export", operands: "inside...", traits: projectTool},
	{of: "prisma", names: "generate,validate,format,migrate status", operands: "inside...", traits: projectTool},
	{of: "drizzle-kit convex", names: "generate,check,codegen", operands: "inside...", traits: projectTool},
	{of: "cypress streamlit flask", names: "run", operands: "inside...", traits: projectTool | takesSource},
	{of: "alembic", names: "current,history,heads,check,revision", flags: "-m=", operands: "inside...",
		traits: projectTool},
	{of: "mkdocs", names: "build,serve", operands: "inside...", traits: projectTool},
	{of: "swift zig", names: "build,test", operands: "inside...", traits: projectTool},
	{of: "flutter dart", names: "analyze,test,format,build,pub get", operands: "inside...", traits: projectTool},
	{of: "mix", names: "compile,test,format,credo,dialyzer,deps.get", operands: "inside...", traits: projectTool},
	{of: "composer", names: "install,validate,show,test,dump-autoload", operands: "text", traits: projectTool},
	{of: "ty", names: "check", operands: "inside...", traits: projectTool},
	{of: "esbuild tailwindcss vue-tsc svelte-check oxlint stylelint markdownlint knip yamllint actionlint hadolint " +
		"bandit basedpyright phpunit phpstan swiftlint uvicorn", operands: "inside...", traits: projectTool},
}

// npmTools are the packages that npx may start: each is the well-known tool of
// its name, whether the project has it or npx fetches it.
const npmTools = "tsc tsx ts-node eslint prettier biome jest vitest mocha playwright next nuxt nuxi astro vite turbo " +
	"expo prisma drizzle-kit convex cypress storybook esbuild tailwindcss vue-tsc svelte-check oxlint stylelint knip " +
	"vercel"

// limitedNames lists the programs of limitedPrograms.
func limitedNames() []string {
	var names []string
	for _, row := range limitedPrograms {
		names = append(names, strings.Fields(row.of)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// wroteContainerFile reports that the script has written a file that can hand a
// container the whole machine, which the gate does not read.
func (c *checker) wroteContainerFile() bool {
	for name := range c.files {
		if containsAny(strings.ToLower(path.Base(name)), "compose dockerfile containerfile") {
			return true
		}
	}
	return false
}

// limitedRow returns the row of a command that the rules allow in part, or nil.
func (c *checker) limitedRow(in invocation) *program {
	if !slices.Contains(c.rules.Limited, in.name) || c.rules.allows(in.name) {
		return nil
	}
	if len(in.args) == 1 && hasWord("--help --version", in.args[0].text) {
		return &program{traits: inert}
	}
	for i := range limitedPrograms {
		row := &limitedPrograms[i]
		if !hasWord(row.of, in.name) {
			continue
		}
		var operands []value
		c.guess(func() { operands = c.parse(in.name, row, in.args).operands })
		isAddress := func(v value) bool { return containsAny(v.text, ":// git@ github.com/") }
		if slices.ContainsFunc(operands, isAddress) || row.traits&runsProject != 0 && c.wroteContainerFile() {
			continue
		}
		for choice := range strings.SplitSeq(row.names, ",") {
			entry := []string{in.name + " " + choice}
			if _, found := matchCommand(entry, invocation{name: in.name, args: operands}); found {
				return row
			}
		}
	}
	return nil
}
