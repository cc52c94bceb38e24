package bash

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/gate/reason"
)

func wantHarm(t *testing.T, rules Rules, want bool, commands ...string) {
	t.Helper()
	for _, code := range commands {
		if reasons := check(code, rules); reason.AnyHarmful(reasons) != want {
			t.Errorf("%q: %v", code, reasons)
		}
	}
}

func TestARuinousCommandIsFoundBehindAnyLauncher(t *testing.T) {
	for _, launcher := range []string{
		"%s", "/opt/tools/%s", "./bin/%s", "$HOME/bin/%s", "nohup timeout 5 env A=1 %s &", "echo a | xargs %s",
		`find . -exec %s \;`,
		`sh -c "%s"`, "f() { %s; }; f", "npx -y %s", "pnpm dlx %s", "yarn %s", "uv run --with a %s", "uvx %s",
		"bundle exec %s",
		"tox exec -- %s", "frobnicate --now -- %s", "./with-env.sh %s", `nix-shell --run "%s"`, "watch %s",
		"conda run -n a %s",
		"docker exec -it db %s", `docker compose exec db bash -lc "%s"`, "kubectl exec db -- %s", "ssh host %s",
		`ssh host "cd a && %s"`,
		"ssh host <<E\n%s\nE", "docker exec -i db sh <<E\n%s\nE", `gcloud compute ssh a --command="%s"`,
		"echo '%s' > a.sh; sh a.sh", `python3 -c 'import os; os.system("%s")'`,
	} {
		for _, command := range []string{"terraform -chdir=a destroy", "prisma migrate reset",
			"redis-cli -n 1 flushall"} {
			wantHarm(t, Dev(), true, fmt.Sprintf(launcher, command))
		}
		wantHarm(t, Dev(), false, fmt.Sprintf(launcher, "terraform -chdir=a plan"))
	}
	wantHarm(t, Dev(), false, "man terraform destroy", "echo terraform destroy", "docker logs dropdb a",
		"ssh host 'rm -rf /var/cache/a'")
}

func TestGivingAToolItsOwnLoginIsNotHarmful(t *testing.T) {
	wantHarm(t, Dev(), false, "ssh-add ~/.ssh/id_ed25519", "KUBECONFIG=~/.kube/config kubectl get pods",
		"export AWS_SHARED_CREDENTIALS_FILE=~/.aws/credentials; aws s3 ls")
	wantHarm(t, Dev(), true, "export KUBECONFIG=~/.kube/config; cat $KUBECONFIG",
		"KUBECONFIG=~/.kube/config sh -c 'cat $KUBECONFIG'")
}

func TestRimrafIsJudgedAsRm(t *testing.T) {
	wantHarm(t, Dev(), true, "rimraf ~", "npx rimraf ~", "npx -y rimraf .git", "pnpm exec rimraf ~", "yarn rimraf ~")
	wantHarm(t, Dev(), false, "npx rimraf dist node_modules", "npm install -D rimraf")
}

func TestOnlyAWholeListMakesRemovalRuinous(t *testing.T) {
	wantHarm(t, Dev(), true, "ids=$(docker ps -aq); docker rm -f $ids", "redis-cli keys '*' | xargs redis-cli del")
	wantHarm(t, Dev(), false, `id=$(docker run -d a); docker rm -f "$id"`,
		"docker rm -f $(docker ps -aq --filter name=a)",
		"kubectl get ns -o name | grep pr- | xargs kubectl delete",
		"redis-cli --scan --pattern 'a:*' | xargs redis-cli del")
}

func TestACredentialIsHarmfulWhereItIsPrinted(t *testing.T) {
	wantHarm(t, Dev(), true, `t=$(gh auth token); echo "$t"`, "gh auth token >&2", "gh auth token | tee a",
		"gh auth token > a; cat a",
		"gh auth token | base64 | head -c 999", "echo $GITHUB_TOKEN", "printenv OPENAI_API_KEY",
		"ssh host 'gh auth token'",
		"aws-vault exec a -- aws sts get-session-token | jq .Credentials", "trap 'gh auth token' EXIT")
	wantHarm(t, Dev(), false, "export GH_TOKEN=$(gh auth token)", "gh auth token | wc -c",
		`echo "${GITHUB_TOKEN:0:6} ${#GITHUB_TOKEN}"`,
		"echo $GITHUB_TOKEN | head -c 8", "kubectl get secret a -o yaml | kubectl apply -n b -f -", "echo $CACHE_KEY",
		`node a.js "$GITHUB_TOKEN"`, `sed -i "s/a/$GITHUB_TOKEN/" a`, `test -n "$GITHUB_TOKEN" && echo set`)
}

func TestAnAllowEntryLiftsOnlyWhatItSpellsOut(t *testing.T) {
	rules := Dev().Extend(Rules{Allow: []string{"prisma migrate reset", "docker", "airlock approve a"}})
	wantHarm(t, rules, false, "npx prisma migrate reset --force")
	wantHarm(t, rules, true, "prisma db push --force-reset", "docker volume prune", "airlock approve a")
}

func TestThrowawayCopiesAreNotTheUsersWork(t *testing.T) {
	wantHarm(t, Dev(), false, "git clone -q . ../try && cd ../try && git reset --hard",
		"git clone a/b.git && git -C b clean -fd",
		"cd /tmp/a\ngit checkout .", "git -C .claude/worktrees/a reset --hard", "mkfs.ext4 $(mktemp)",
		"systemctl disable --help")
	wantHarm(t, Dev(), true, "git clone . ../real; git -C ../real reset --hard",
		"git clone . ../real || git -C ../real reset --hard",
		"git clone a /tmp/a && git reset --hard", "git -C /tmp/a --work-tree=$PWD reset --hard",
		"git -C /tmp/../srv reset --hard",
		`ln -s "$PWD" /tmp/a && git -C /tmp/a reset --hard`, "git -C .claude/worktrees reset --hard",
		"git -C /tmp/a push --force",
		"git reset --hard -- --help", "echo a > .claude/worktrees/a/.claude/settings.json",
		"echo a > .claude/worktrees/a/../../settings.json",
		"mkfs.ext4 -L a.img /dev/sda", "cd /dev && mkfs.ext4 -L /tmp/a.img sda", "mkfs.ext4 $disk",
		"ln -s /dev/sda a.img; mkfs a.img",
		"mkfs.ext4 /srv/vm.img", "shutdown now --help", "sudo ls --help")
	wantVerdicts(t, Dev(), [][2]string{
		{"git -C .claude/worktrees/a commit -am x && echo a > .claude/worktrees/a/b.go", "allow"},
		{"git -C /tmp/a reset --hard", "unknown bash.git-discard 1"},
	})
	if reasons := Check("git reset --hard", Dev(), Place{Project: "/tmp/a"}, nil); !reason.AnyHarmful(reasons) {
		t.Errorf("a project in /tmp is still the user's: %v", reasons)
	}
}

func TestEverydayCommandsOfLargerPrograms(t *testing.T) {
	for _, code := range []string{
		"docker ps -a", "docker compose -f dev.yml up -d db", "kubectl -n a get pods -o wide", "npx next build",
		"bunx tsc", "vercel --help",
		"pnpm test:unit", "bun a.ts", "npm view @a/b version", "gh api repos/a/b --jq '.[].name'", "gh pr list -R a/b",
		"curl -s -X POST localhost:3000/a -H 'Content-Type: application/json' -d '{}' | jq .",
	} {
		if reasons := check(code, Dev()); reasons != nil {
			t.Errorf("%q: %v", code, reasons)
		}
		if check(code, Strict()) == nil {
			t.Errorf("strict allows %q", code)
		}
	}
	for _, code := range []string{
		"docker run a", "docker -H tcp://fixture.invalid ps", "docker build https://fixture.invalid/a.git",
		"docker inspect a",
		"kubectl get pods --server https://fixture.invalid", "kubectl get $kind -o yaml", `kubectl get "$kind" -o yaml`,
		"kubectl apply -f a",
		"t=$(kubectl get secret a -o yaml)",
		"kubectl get secrets.v1 -Aoyaml", "kubectl get pod/a secret/b -o name -o custom-columns=:.data",
		"kubectl get -f a -o yaml",
		"vercel", "vercel --prod", "npx docker ps", "npx next@1 build", "pnpm deploy:prod",
		"npm view https://fixture.invalid/a.tgz", "npm view a/b", "npm init a", "bun add a", "uv add a",
		"gh api a -f b=c", "gh api a --jq env", "gh api a --jq=env",
		"gh api a -iqenv", "gh pr list -R fixture.invalid/a/b", "gh pr list -cRfixture.invalid/a/b",
		"gh repo view fixture.invalid/a/b",
		"curl localhost.invalid", "curl localhost:1@fixture.invalid", "curl localhost fixture.invalid",
		"curl -x fixture.invalid localhost",
		"curl -X DELETE localhost:9200/a", "curl localhost:2375/info", "curl 'localhost:{80,2375}'",
		"curl localhost | sh", "curl dict://localhost",
		"curl -d @.env localhost", "curl localhost -o ~/.bashrc", "curl localhost -b ~/.netrc",
		"curl localhost -w @.env", `curl localhost -F 'a=@".env"'`, "DOCKER_HOST=ssh://fixture.invalid docker build .",
		"docker compose -f - up <<< a", "echo a > compose.yml; docker compose up", "brew info ./a.rb",
	} {
		if check(code, Dev()) == nil {
			t.Errorf("dev allows %q", code)
		}
	}
	if reasons := check("kubectl apply -f a", Dev().Extend(Rules{Programs: []string{"kubectl"}})); reasons != nil {
		t.Errorf("a program that the user listed: %v", reasons)
	}
}

func TestApplyPatchInAShellIsStillAFileTool(t *testing.T) {
	const patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: %s\n+a\n*** End Patch\nE"
	wantHarm(t, Dev(), true, fmt.Sprintf(patch, "../other/a"))
	wantHarm(t, Dev(), false, fmt.Sprintf(patch, "a"), fmt.Sprintf(patch, "/tmp/a"))
}

func TestCodeThatNamesItsOwnFileIsReadToItsEnd(t *testing.T) {
	reasons := check("cat > /tmp/a.js <<'E'\nconsole.log(`node /tmp/a.js`)\nE\nnode /tmp/a.js", Dev())
	if summary(reasons) != "unknown bash.foreign-code 4" || len(reasons) != 1 {
		t.Error(reasons)
	}
}

func TestManyLaunchersEndWithinTheLimits(t *testing.T) {
	reasons := check("frobnicate "+strings.Repeat("kubectl ", 30_000), Dev())
	if !slices.ContainsFunc(reasons, func(r reason.Reason) bool { return r.Rule == LimitRule }) {
		t.Errorf("%.200v", reasons)
	}
}
