package bash

const (
	goBuild = "-a -n -v -x -race -msan -asan -cover -trimpath -json -work -buildvcs -modcacherw -p= -tags= -mod= " +
		"-covermode= -coverpkg= -buildmode= " +
		"-gcflags= -ldflags= -asmflags= -C=inside -modfile=inside -overlay=no -pkgdir=no -toolexec=command " +
		"-exec=command -compiler=no -gccgoflags=no"
	goTest = " -c -short -failfast -fullpath -benchmem -o=build -run= -skip= -count= -timeout= -bench= -benchtime= " +
		"-fuzz= -fuzztime= -cpu= -parallel= " +
		"-list= -shuffle= -vet= -update -args -coverprofile=write -cpuprofile=write -memprofile=write " +
		"-blockprofile=write -mutexprofile=write -trace=write -outputdir=write"
	nodePackages = "-s --silent --quiet --verbose --no-audit --no-fund --frozen-lockfile --immutable " +
		"--legacy-peer-deps --prefer-offline --offline " +
		"--ignore-scripts --production --omit= --include= --loglevel= --no-progress"
	nodeScripts = "--prefix=inside -C=inside --cwd=inside --script-shell=command --node-options=no --userconfig=no " +
		"--registry=no -t= -g= --grep= --testNamePattern="
)

// buildPrograms build, test and tidy a project.
var buildPrograms = []program{
	{names: "make", traits: runsProject,
		flags: "-BiknqrRsSw -C= -f=code -j=? -l=? -I=inside -E=no --directory= --file=code --makefile=code " +
			"--jobs=? --eval=no " +
			"--always-make --keep-going --dry-run --just-print --silent --quiet --no-print-directory " +
			"--output-sync=? --trace" + about},
	{names: "cmake", flags: "-E=no -P=code -C=code -D=inside -G= -B=inside -S=inside --install=no --target=",
		operands: "inside...", traits: projectTool},
	{names: "ctest", flags: "-R= -E= -S=code -SP=code --script=code --build-and-test=no", operands: "inside...",
		traits: projectTool},
	{names: "rake", flags: "-e=no -p=no -E=no -f=code -r=code --rakefile=code --require=code",
		operands: "inside...", traits: runsProject | open},
	{names: "tox", flags: "-e= -k= -x=no --override=no", operands: "inside...", traits: projectTool},
	{names: "ninja nox rspec", flags: "-k= -e= -C=inside", operands: "inside...", traits: projectTool | takesSource},
	{names: "rubocop", operands: "inside...", traits: projectTool},
	{names: "gcc g++ cc c++ clang clang++", operands: "read...", traits: projectTool | takesSource,
		flags: "-o=build -I=read -L=read -isystem=read -include=read -MF=write -D= -U= -l= -x= -wrapper=no " +
			"-fplugin=no -specs=no --specs=no -B=no -Xclang=no -fuse-ld=no"},
	{names: "clang-format shfmt shellcheck rustfmt", operands: "inside...", traits: projectTool},

	{names: "go", flags: "-C=inside", operands: "subcommand", traits: wordFlags | inOrder},
	{of: "go", names: "build", flags: goBuild + " -o=build", operands: "inside...", traits: wordFlags | runsProject},
	{of: "go", names: "test", flags: goBuild + goTest, operands: "inside...", traits: wordFlags | runsProject},
	{of: "go", names: "run", flags: goBuild, traits: wordFlags | runsProject | inOrder},
	{of: "go", names: "vet fmt fix generate", flags: goBuild + " -run= -diff -vettool=command -fixtool=command",
		operands: "inside...", traits: wordFlags | runsProject},
	{of: "go", names: "list", flags: goBuild + " -m -u -e -deps -test -versions -f=", operands: "text...",
		traits: wordFlags},
	{of: "go", names: "doc version help", flags: "-all -src -short -u -c -m", operands: "text...", traits: wordFlags},
	{of: "go", names: "env", flags: "-json -changed -w! -u!", operands: "text...", traits: wordFlags},
	{of: "go", names: "clean", flags: "-testcache -cache -i -n -x -modcache!", operands: "inside...",
		traits: wordFlags},
	{of: "go", names: "mod work tool", operands: "subcommand", traits: wordFlags | inOrder},
	{of: "go-mod go-work", names: "tidy download verify vendor graph why init sync",
		flags: "-v -x -m -e -diff -json -go=", operands: "text...", traits: wordFlags | runsProject},
	{of: "go-tool", names: "cover", flags: "-func=read -html=read -o=write", traits: wordFlags},
	{names: "gofmt goimports", flags: "-l -d -e -s -w -r= -local=", traits: wordFlags},
	{names: "golangci-lint staticcheck", operands: "inside...", traits: projectTool},

	{names: "cargo", flags: "-q -v -V --version --quiet --verbose --locked --offline --frozen --config=no -Z=no",
		operands: "subcommand", traits: wordFlags | inOrder},
	{of: "cargo", names: "build b check c test t run r bench clippy fmt doc tree metadata clean fetch nextest " +
		"update fix audit deny llvm-cov tarpaulin", flags: "--config=no -Z=no", operands: "inside...",
		traits: projectTool},
	{of: "cargo uv poetry bundle", names: "add", flags: "-D --dev --group= --features=", operands: "fetched..."},
	{of: "cargo", names: "search info", flags: "--limit=", operands: "text..."},
	{names: "rustc", flags: "-o=build -C=no -Z=no", operands: "inside...", traits: projectTool | takesSource},

	{names: "npm pnpm yarn bun",
		flags:    "-v --version -r --recursive -w= --workspace= --filter= -F= --prefix=inside -C=inside --cwd=inside " + nodePackages,
		operands: "subcommand", traits: wordFlags | inOrder},
	{of: "bun", names: "run", flags: nodeScripts + " -e=no -p=no --print=no", operands: "code inside...",
		traits: projectTool},
	{of: "npm pnpm yarn bun", names: "test t run run-script start", flags: nodeScripts, operands: "inside...",
		traits: projectTool},
	{of: "pnpm yarn bun", flags: nodeScripts, operands: "inside...", traits: projectTool,
		names: "build lint typecheck type-check check-types check format dev preview generate clean coverage e2e " +
			"jest vitest tsc eslint prettier biome playwright"},
	// With an operand these would fetch and run a package that the project has not chosen.
	{of: "npm pnpm yarn bun", names: "install i ci add", flags: nodePackages +
		" -D -d -E --dev --save-dev --save-exact",
		operands: "fetched...", traits: wordFlags | runsProject},
	{of: "npm pnpm yarn bun", names: "uninstall remove rm prune dedupe", flags: nodePackages + " -D --save-dev",
		operands: "text...",
		traits:   wordFlags | runsProject},
	{of: "npm pnpm yarn bun", names: "ls list why explain outdated audit", operands: "text...", traits: wordFlags,
		flags: "-g --global --all --json --depth= --omit= --production --audit-level="},
	{of: "npm pnpm yarn bun", names: "view info show search", flags: "--json", operands: "package text...",
		traits: wordFlags},
	{of: "npm pnpm", names: "pack init", flags: "-y --yes --dry-run --json", traits: wordFlags | runsProject},
	{names: "tsc eslint prettier biome", operands: "inside...", traits: projectTool},
	{names: "jest vitest mocha", flags: "-t= -g= --testNamePattern= --grep= --testPathPattern=",
		operands: "inside...", traits: projectTool},
	{names: "tsx ts-node", flags: "-e=no -p=no -r=code --eval=no --print=no --require=code --import=code",
		operands: "code inside...", traits: projectTool},

	{names: "pytest", flags: "-k= -m= -W= -o=inside --deselect= --basetemp=wipe --pastebin=no --pdb! --trace!",
		operands: "inside...", traits: projectTool},
	{names: "ruff black isort flake8 pylint mypy pyright", flags: "--init-hook=no --python-executable=command",
		operands: "inside...", traits: projectTool},
	{names: "coverage pre-commit playwright", flags: "--version", operands: "subcommand", traits: inOrder},
	{of: "coverage", names: "report html xml json combine erase", operands: "inside...", traits: projectTool},
	{of: "pre-commit", names: "run", operands: "inside...", traits: projectTool},
	{of: "playwright", names: "test", flags: "-g= --grep=", operands: "inside...", traits: projectTool},
	{of: "python-m", names: "unittest doctest py_compile compileall", flags: "-k=", operands: "inside...",
		traits: projectTool | takesSource},
	{of: "python-m", names: "venv",
		flags:    "--clear! --upgrade-deps! --system-site-packages --without-pip --copies --prompt=",
		operands: "build...", traits: runsProject},
	{of: "python-m", names: "site sysconfig platform", traits: runsProject},
	{of: "python-m", names: "json.tool",
		flags: "--sort-keys --compact --no-ensure-ascii --json-lines --tab --indent=", operands: "read write"},
	{names: "pip", flags: "-qV --version --quiet --disable-pip-version-check", operands: "subcommand", traits: inOrder},
	{of: "pip uv-pip", names: "list show freeze check", flags: "-fv --format= --outdated --files", operands: "text..."},
	{of: "pip", names: "index", operands: "text package"},
	{of: "pip", names: "install", traits: runsProject,
		flags: "-qUv -e=inside -r=inside -c=inside --editable=inside --requirement=inside --quiet --upgrade " +
			"--no-deps --no-build-isolation --no-cache-dir --disable-pip-version-check"},
	{names: "uv poetry bundle", flags: "-qV --version --quiet", operands: "subcommand", traits: inOrder},
	{of: "uv", names: "pip", operands: "subcommand", traits: inOrder},
	{of: "uv poetry bundle", names: "sync lock install check show tree venv build",
		flags: "-q --frozen --locked --dev --all-extras --all-groups --no-dev --check --no-root --extra= --group= " +
			"--with=", traits: runsProject},

	{names: "java javac", operands: "inside...", traits: projectTool | takesSource},
	{names: "mvn mvnw gradle gradlew", flags: "-I=code --init-script=code --tests= -D="},
	{names: "dotnet", flags: "--version --info", operands: "subcommand", traits: wordFlags | inOrder},
	{of: "dotnet", names: "build test run restore format clean", flags: "--filter=", operands: "inside...",
		traits: projectTool},
}
