package live_test

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestDetachCloseAndAttach(t *testing.T) {
	onEachTier(t, func(t *testing.T, u user) {
		u.StopAtEnd("work")
		first := u.Terminal(80, 24)
		first.Type(`airlock run --name work -- env PS1='in> ' bash --norc`)
		first.Await("\nin>")
		first.Type(`kept=yes; seq 40; printf '\e[31mred\e[m\n'`)
		first.Await("40\nred\nin>")
		first.Press("C-]", "d")
		first.Await("goes on in the background", "\n"+testenv.Prompt)
		first.Type("echo status $?")
		first.Await("status 0")
		first.Close()

		second := u.Terminal(100, 10)
		second.Type("airlock attach")
		second.Await("39\n40\nred\nin>")
		wantText(t, second.Styled(), "\x1b[31mred")
		second.Type(`echo "$kept $(stty size)"`)
		second.Await("yes 10 100")

		third := u.Terminal(80, 24)
		third.Type("airlock shell work")
		third.Type(`echo "beside $(tty | cut -c1-5) $AIRLOCK_RUN."; exit 4`)
		third.Await("beside /dev/")
		await(t, "the shell ended", func() bool { return strings.Count(third.Screen(), testenv.Prompt) == 2 })
		third.Type(`echo status $?; airlock attach work`)
		second.Await("goes on in the background")
		third.Await("yes 10 100")
		third.Close() // while it is attached

		second.Type("clear; airlock attach; echo status $?")
		second.Await("yes 10 100")
		second.Type("exit 5")
		second.Await("exited with 5", "status 5")
		wantEqual(t, u.actions(), "detach attach shell attach attach")
	})
}

func TestAFullScreenComesBackWithItsModes(t *testing.T) {
	u := newUser(t)
	id := u.detach(`stty raw -echo; printf '\e[?1049h\e[?2004h\e[5;10Hdrawn\e]1337;File=x\a\e[21t\e[8;3H'
		touch /tmp/drawn; head -c 13 | tr -d '\033'; sleep 900`)
	await(t, "it drew", func() bool { return u.shell(id, "test -e /tmp/drawn").Code == 0 })
	screen := u.Terminal(80, 24)
	screen.Type("airlock attach")
	screen.Await("\n\n\n\n         drawn")
	screen.Paste("x")
	screen.Await("drawn", "\n  [200~x[201~")
	screen.Press("C-]", "d")
	if shown := screen.Await("goes on in the background"); strings.Contains(shown, "drawn") {
		t.Errorf("the other screen was left on:\n%s", shown)
	}
}

func TestARunThatWasNeverDetachedEndsWithItsTerminal(t *testing.T) {
	u := newUser(t)
	screen := u.Terminal(80, 24)
	screen.Type(`airlock run --name hung -- sh -c 'echo re"ady"; sleep 900'`)
	screen.Await("ready")
	screen.Close()
	wantEqual(t, u.Run("airlock", "wait", "hung").Code, 129)

	screen = u.Terminal(80, 24)
	screen.Type(`airlock run --name killed -- sh -c 'echo re"ady"; sleep 900' &`)
	screen.Await("ready")
	screen.Type("kill -9 $!")
	await(t, "it was killed", func() bool { return u.status("killed") == "killed" })
	screen.Close()
	u.wantNothingLeft()
}

func TestSuspendingTheCommandGivesTheShellBack(t *testing.T) {
	u := newUser(t)
	u.StopAtEnd("work")
	screen := u.Terminal(80, 24)
	screen.Type(`airlock run --name work -- sh -c 'echo re"ady"; read line; echo "got $line" >&2' 2>log`)
	screen.Await("ready")
	screen.Press("C-z")
	screen.Await("Stopped")
	screen.Type("clear; fg; echo status $?")
	await(t, "it was in front", func() bool { return !strings.Contains(screen.Screen(), "Stopped") })
	screen.Type("more")
	screen.Await("status 0")
	wantText(t, u.Read("log"), "got more\n", "exited with 0")
}

func TestAShellInAPipelineFiltersWhatReachesTheTerminal(t *testing.T) {
	u := newUser(t)
	u.detach("sleep 900")
	screen := u.Terminal(80, 24)
	screen.Type(`echo piped | airlock shell -- sh -c 'cat; printf "\033]52;c;eA==\a"; test -t 0 || echo no"ne"' 2>log`)
	screen.Await("piped\nnone\n")
	wantEqual(t, screen.Clipboard(), "")
}

func TestCopiedTextWaitsForItsKey(t *testing.T) {
	u := newUser(t)
	u.StopAtEnd("work")
	screen := u.Terminal(80, 24)
	screen.Type(`airlock run --name work -- sh -c 'printf "\033]52;c;%s\a" "$( (printf "ls\033[201~ "; seq 3000) | base64 -w0)"; cat'`)
	screen.Await("press Ctrl-] c to copy")
	wantEqual(t, screen.Clipboard(), "")
	screen.Press("C-]", "c")
	screen.Await("airlock: copied")
	wantEqual(t, screen.Clipboard(), "ls[201~ "+u.Must("seq", "3000"))
	wantEqual(t, u.actions(), "copy")
}

func TestAPastedPictureIsHandedIn(t *testing.T) {
	onEachTier(t, func(t *testing.T, u user) {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9))); err != nil {
			t.Fatal(err)
		}
		shot := u.Write(u.Home+"/Screen Shot (1).png", picture.String())
		fake := u.Write(u.Home+"/key.png", "not a picture")
		own := u.Write("logo.png", picture.String())
		u.Must("ln", "-s", shot, "planted.png")
		digest := strings.Fields(u.Must("sha256sum", own))[0]

		u.StopAtEnd("work")
		screen := u.Terminal(200, 60)
		screen.Type(`airlock run --name work -- env PS1='in> ' TERM=xterm bash --norc`)
		screen.Await("\nin>")
		for paste, want := range map[string]string{
			shot:                                digest + "  /tmp/pasted/",
			"'" + shot + "' ":                   digest + "  /tmp/pasted/",
			u.Home + `/Screen\ Shot\ \(1\).png`: digest + "  /tmp/pasted/",
			"file://" + u.Home + "/Screen%20Shot%20(1).png": digest + "  /tmp/pasted/",
			own:                        digest + "  " + own,
			fake:                       fake + ": No such file",
			u.Project + "/planted.png": "planted.png: No such file",
			"'" + shot + "' " + fake:   "(1).png': No such file",
		} {
			screen.Press(`printf '\033c'; sha256sum `)
			screen.Paste(paste)
			screen.Type("; echo do''ne")
			screen.Await(want, "done\nin>")
			screen.Type(`printf '\033c'`)
			await(t, "the screen was clear", func() bool { return strings.TrimSpace(screen.Screen()) == "in>" })
		}
		wantEqual(t, u.actions(), "picture picture picture picture picture")
		screen.Type("exit")
		screen.Await("changes  none")
	})
}
