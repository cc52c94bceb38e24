package run_test

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestPassedSecretsAreStoredNowhere(t *testing.T) {
	t.Parallel()
	const token, password, unnamed = "dummy-Token-0a1b2c3d4e5f6a7b8c9d", "dummy&pass 77", "Zm9vYmFy0123456789fixture"
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "GH_TOKEN="+token)
	const script = `/bin/echo "Bearer $GH_TOKEN" "$DATABASE" "$PAT" "$DB_PASSWORD" $(printf "me:$GH_TOKEN" | base64 -w0) \
		$(printf "$GH_TOKEN" | od -An -tx1 | tr -d ' \n'); : >/tmp/$GH_TOKEN; mv /tmp/$GH_TOKEN /tmp/b
		getent hosts $GH_TOKEN.airlock.invalid; true`
	out := u.Must("airlock", "run", "--allow", "other.invalid", "--env", "GH_TOKEN", "--env", "DB_PASSWORD="+password,
		"--env", "PAT="+unnamed, "--env", "DATABASE=postgres://me:"+url.PathEscape(password)+"@db.invalid/app",
		"--", "sh", "-c", script, token)
	wantText(t, out, "Bearer "+token, password)
	for _, form := range []string{
		token, password, unnamed, url.PathEscape(password), hex.EncodeToString([]byte(token)),
		base64.StdEncoding.EncodeToString([]byte("me:" + token))[4:40],
	} {
		if found := u.Run("grep", "-rlaiF", form, u.State); found.Code != 1 {
			t.Errorf("%q is stored: %+v", form, found)
		}
	}
	wantText(t, u.Must("airlock", "timeline", "--json"),
		"Bearer [secret:GH_TOKEN]", "/tmp/[secret:GH_TOKEN]", "[secret:GH_TOKEN].airlock.invalid", "@db.invalid/app")
	wantRefusal(t, u, "held a secret", "resume")
	wantEqual(t, u.Must("airlock", "resume", "--", "printenv", "GH_TOKEN"), token+"\n")
}

func TestScriptsWithSecretsAreWithheld(t *testing.T) {
	t.Parallel()
	const sentinel = "dummy-value-4444"
	u := testenv.NewUser(t)
	scripts := map[string]string{
		".local/bin/assigns": "TOKEN=" + sentinel,
		"in-the-home":        "curl -H 'Authorization: Bearer " + sentinel + "'",
		"dotfiles/linked":    "psql postgres://me:" + sentinel + "@db.invalid",
		".cargo/bin/beside":  `export API_KEY="` + sentinel + `"`,
	}
	for path, line := range scripts {
		u.Write(u.Home+"/"+path, "#!/bin/sh\nexit\n"+line+"\n")
	}
	u.Write(u.Home+"/.cargo/bin/rustup", "#!/bin/sh\n")
	u.Write(u.Home+"/.local/bin/handles", "#!/bin/sh\nTOKEN=\"$1\"\necho ran\n")
	u.Must("ln", "-s", u.Home+"/dotfiles/linked", u.Home+"/.local/bin")
	u.Env = append(u.Env, strings.ReplaceAll("PATH=~/.local/bin:~:~/.cargo/bin:/usr/bin:/bin", "~", u.Home))

	wantEqual(t, inside(u, "handles; echo "+sentinel+" >~/control; grep -Rls "+sentinel+" ~"), "ran\n"+u.Home+"/control\n")
	for _, name := range []string{"assigns", "in-the-home", "linked", "beside"} {
		wantText(t, inside(u, name+" 2>&1 || echo $?"), name+" is not shown", "--mount "+u.Home, "\n126\n")
	}
	wantText(t, inside(u, "cat ~/.local/bin/assigns", "--mount", "~/.local/bin/assigns"), sentinel)
}
