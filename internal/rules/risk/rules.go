package risk

// A rule flags the paths that end in one of its patterns. A pattern that ends
// in a slash also covers all below it. Patterns are written as [Fold] returns.
type rule struct {
	flag     string
	reason   string
	patterns []string
}

var rules = []rule{
	{GitHook, "git runs it when you commit, merge, check out or push", []string{
		".git/hooks/", ".git/modules/*/hooks/", ".githooks/", ".git-hooks/", ".husky/", ".huskyrc*", "husky.config.*",
		".pre-commit-config.y*ml", ".pre-commit-hooks.y*ml", "prek.toml", "lefthook*.y*ml", ".lefthook*",
		"lefthook.toml", "lefthook.json",
		".overcommit.yml", ".lintstagedrc*", "lint-staged.config.*", ".simple-git-hooks.*",
	}},
	{Git, "git obeys it, and it can name programs to run or places to fetch from", []string{
		".git/", ".gitattributes", ".gitmodules", ".gitconfig", ".lfsconfig",
	}},
	{Git, "another version control system obeys it, and it can name programs to run", []string{
		".hg/", ".jj/", ".sl/", ".svn/",
	}},
	{CI, "your CI runs it, with your secrets", []string{
		".github/workflows/", ".github/actions/", "action.yml", "action.yaml", ".github/dependabot.y*ml", "codeowners",
		".gitlab-ci.y*ml", "*.gitlab-ci.y*ml", ".gitlab/ci/", ".circleci/", ".buildkite/", ".travis.yml",
		"jenkinsfile*", "azure-pipelines*.y*ml",
		".azure-pipelines/", "bitbucket-pipelines.yml", ".drone.yml", ".woodpecker*", ".woodpecker/",
		".gitea/workflows/", ".forgejo/workflows/",
		"appveyor.yml", ".appveyor.yml", "cloudbuild.y*ml", "buildspec.y*ml", ".cirrus.yml", ".teamcity/",
		".tekton/", ".ci/", ".builds/",
		".goreleaser.y*ml", ".readthedocs.y*ml", "netlify.toml", "vercel.json", "renovate.json*",
	}},
	{Agent, "an agent obeys it the next time, perhaps outside a sandbox", []string{
		"claude.md", "claude.local.md", "agents.md", "agents.override.md", "agent.md", "gemini.md", "qwen.md",
		"skill.md",
		".claude/", ".claude.json", ".claude-plugin/", ".codex/", ".agents/", ".gemini/", ".cursor/",
		".cursorrules", ".windsurf/", ".windsurfrules",
		".clinerules/", ".roo/", ".roomodes", ".continue/", ".kiro/", ".junie/", ".amazonq/", ".opencode/",
		"opencode.json*", ".aider*.y*ml", ".goosehints",
		".mcp.json", "mcp.json", ".lsp.json", "hooks/hooks.json",
		".github/copilot-instructions.md", ".github/instructions/", ".github/prompts/", ".github/agents/",
		".github/hooks/", ".github/skills/",
	}},
	{Agent, "Airlock reads it as the project's settings", []string{
		".airlock/", ".airlock.toml", "airlock.toml",
	}},
	{Editor, "your editor can run it on opening the project", []string{
		".vscode/", "*.code-workspace", ".idea/", ".run/", ".fleet/", ".zed/", ".helix/", "*.sublime-project",
		".devcontainer/", ".devcontainer.json",
		".exrc", ".vimrc", ".lvimrc", ".nvimrc", ".nvim.lua", ".lazy.lua", ".dir-locals*.el", ".gitpod.yml",
		".ycm_extra_conf.py",
	}},
	{Shell, "your shell or version manager runs it when you enter the folder", []string{
		".envrc", ".envrc.*", ".direnv/", ".autoenv*", ".rvmrc", "mise.toml", "mise.*.toml", ".mise*.toml",
		".mise/", ".config/mise*", ".tool-versions",
		"shell.nix", "flake.nix", "default.nix", "devenv.nix", "devbox.json",
	}},
	{Shell, "a shell, debugger or interpreter runs it on starting", []string{
		".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".profile", ".zshrc", ".zshenv", ".zprofile",
		".zlogin", "config.fish",
		".gdbinit", ".lldbinit", ".pdbrc", ".rprofile", ".irbrc", ".pryrc", ".ghci", ".iex.exs", "sitecustomize.py",
		"usercustomize.py", ".ssh/",
	}},
	{Build, "npm runs its scripts, and those of its dependencies, on install", []string{
		"package.json", "binding.gyp", "deno.json", "deno.jsonc",
	}},
	{Build, "it says which packages to install, and those run their own scripts", []string{
		"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb",
		"requirements*.txt", "pipfile", "pipfile.lock", "poetry.lock", "uv.lock", "gemfile.lock", "composer.lock",
	}},
	{Build, "it can name any file as the build script, and its dependencies have their own", []string{
		"cargo.toml",
	}},
	{Build, "it runs when you build or install", []string{
		"makefile", "gnumakefile", "makefile.am", "makefile.in", "makefile.pl", "*.mk", "justfile", ".justfile",
		"*.just", "taskfile*.y*ml", "magefile.go",
		"configure", "configure.ac", "autogen.sh", "build.sh", "install.sh", "setup.sh", "bootstrap.sh",
		"cmakelists.txt", "*.cmake", "cmakepresets.json", "meson.build", "build.ninja", "sconstruct", "sconscript",
		"build.zig", "conanfile.py",
		"build.bazel", "module.bazel", "workspace.bazel", "*.bzl", ".bazelrc", "build.rs",
		"setup.py", "setup.cfg", "pyproject.toml", "tox.ini", "noxfile.py", "hatch_build.py", "*.pth",
		"gemfile", "rakefile", "*.gemspec", "*.rake", "extconf.rb", "podfile", "*.podspec", "fastfile", "brewfile",
		"package.swift", "project.pbxproj",
		"*.gradle", "*.gradle.kts", "gradlew", "gradlew.bat", "gradle-wrapper.*", "gradle.properties", "pom.xml",
		"mvnw", "mvnw.cmd", ".mvn/", "*.sbt",
		"*.csproj", "*.fsproj", "*.vcxproj", "directory.build.*", "composer.json", "mix.exs", "setup.hs",
		"gulpfile.*", "gruntfile.*",
		"dockerfile", "dockerfile.*", "*.dockerfile", "containerfile", "docker-compose*.y*ml", "compose.y*ml",
		"compose.*.y*ml", "vagrantfile", "tiltfile", "earthfile", "procfile", "pkgbuild",
	}},
	{Tool, "it tells a package manager where to fetch code from, or what to run", []string{
		".npmrc", ".yarnrc", ".yarnrc.yml", ".yarn/plugins/", ".yarn/releases/", ".pnp.*js", ".pnpmfile.*js",
		"pnpm-workspace.yaml", "bunfig.toml",
		".cargo/", "rust-toolchain", "rust-toolchain.toml", "pip.conf", "uv.toml", ".pypirc", ".condarc",
		".bundle/config", "nuget.config",
	}},
	{Tool, "test runners, linters and editor plug-ins load it as code, unasked", []string{
		"conftest.py", ".pylintrc", ".eslintrc.*js", "eslint.config.*", ".prettierrc.*js", "prettier.config.*",
		"vite.config.*", "vitest.config.*", "webpack.config.*", "rollup.config.*", "babel.config.*js",
		"jest.config.*", "next.config.*", "postcss.config.*", "tailwind.config.*",
	}},
}
