package review_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/testenv"
)

func TestReviewScreenTicksAndApplies(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "echo out > .gitignore; echo old > gone; echo keep > keep")
	inside(u, `sed -i s/^7$/seven/ a; rm gone; echo changed > keep; echo 'use nix' | tee .envrc; echo all: > Makefile
		mkdir out; touch out/1 out/2; seq 1000 1100 > long; printf '%200s tail of a long line\n\033]0;forged\a\n' . > "$(printf 'odd\033[2J')"`, "--name", "demo")
	term := u.Terminal(90, 24)
	term.Type("airlock review; echo status=$?")
	term.Await("enter apply", "Review demo", "5 files ticked", "> [ ] added    .envrc  ! shell", "[x] modified a", "[x] deleted  gone",
		"unlisted out/  ignored by git: 2 files", "! shell: your shell or version manager runs it", "by tee .envrc", "+use nix")

	term.Press("Space", "Down", "Down")
	term.Await("+seven", "[x] added    .envrc", "6 files (1 flagged) ticked", "by sed -i")
	wantText(t, term.Styled(), "\x1b[31m-7", "\x1b[32m+seven")

	term.Press("j", "j", "Space", "j")
	term.Await("+1000", "[ ] modified keep", "lines below")
	term.Press("NPage")
	term.Await("+1015")
	term.Press("j")
	term.Await("tail of a long line", `odd\x1b[2J`, `+\x1b]0;forged\x07`)

	term.Press("End", "Right", "End", "Space")
	term.Await("[x]   added    out/2", "[-] unlisted out/")
	term.Resize(50, 12)
	term.Await("\n── 11 of 11 " + strings.Repeat("─", 38) + "\n")
	term.Resize(90, 24)
	term.Await("\n── 11 of 11 " + strings.Repeat("─", 78) + "\n")
	term.Press("?")
	term.Await("untick all")
	term.Press("q", "Enter")
	term.Await("Apply 6 files (1 flagged)? y/n")
	term.Press("y")
	term.Await("status=0")
	wantEqual(t, sh(u, "git status -s; ls out"), " M a\n D gone\n?? .envrc\n?? long\n?? \"odd\\033[2J\"\n2\n")

	term.Type("clear; airlock review")
	term.Await("1 file ticked", " =  modified a  applied", "[x] modified keep")
}

func TestReviewAppliesNothingUnlessConfirmed(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "")
	inside(u, "echo more >> a; git commit -qam more")
	term := u.Terminal(80, 24)
	for i, keys := range [][]string{{"q"}, {"Enter", "n", "q"}, {"Enter", "C-c"}, {"n", "Enter", "y", "q"}} {
		term.Type(fmt.Sprintf(`clear; was=$(stty -g); NO_COLOR=1 airlock review && test "$was" = "$(stty -g)" && echo sane$((%d))`, i))
		term.Await("1 file and 1 branch ticked")
		if styled := term.Styled(); strings.Contains(styled, "\x1b") {
			t.Errorf("colour in spite of NO_COLOR: %q", styled)
		}
		term.Press(keys...)
		wantText(t, term.Await(fmt.Sprint("sane", i)), "nothing was applied")
	}
	wantEqual(t, sh(u, "git status -s; git log --format=%s"), "first\n")

	term.Type("clear; airlock review; echo status=$?")
	term.Await("1 branch ticked")
	term.Press("Enter", "y")
	term.Await("status=0")
	wantEqual(t, sh(u, "git status -s; git log --format=%s"), "more\nfirst\n")
}

func TestReviewAppliesOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	inside(u, "echo shown > a")
	term := u.Terminal(120, 24)
	term.Type("airlock review; echo status=$?")
	term.Await("+shown")
	u.Must("airlock", "resume", "--", "sh", "-c", "echo other > a")
	term.Press("Enter", "y")
	wantText(t, term.Await("status=125"), "changed in the copy since", "hint: ")
	wantEqual(t, sh(u, "ls -A"), "")
}

// openReview waits for texts, since keys that come before the screen go to the shell's line editor.
func openReview(term *testenv.Terminal, texts ...string) string {
	term.Type("clear; airlock review; echo status=$?")
	return term.Await(append(texts, "q quit")...)
}

func wantNoText(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q in\n%s", text, got)
		}
	}
}

func TestReviewTicksHunksAndThenShowsWhatIsLeft(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "seq 40 > a; seq 40 > b")
	inside(u, "sed -i 's/^2$/two/; s/^15$/fifteen/; s/^28$/twenty-eight/' a; echo more >> b")
	term := u.Terminal(80, 40)
	openReview(term, "→ hunks")
	term.Press("Right", "Down", "Down", "Space")
	screen := term.Await("[-] modified a  2 hunks", "[x]   hunk 1   -1 +1  two", "> [ ]   hunk 2", "a, hunk 2 of 3",
		"+fifteen", "1 file, 2 hunks ticked")
	wantNoText(t, screen, "+two", "+twenty-eight")
	term.Press("Space")
	term.Await("[x] modified a", "2 files ticked")
	term.Press("Space", "Left", "Enter")
	wantNoText(t, term.Await("Apply 1 file, 2 hunks? y/n"), "hunk 1")
	term.Press("y")
	term.Await("status=0")
	wantEqual(t, sh(u, "grep '[a-z]' a b"), "a:two\na:twenty-eight\nb:more\n")

	u.Must("airlock", "resume", "--", "sh", "-c", "echo later >> a; echo new > c")
	screen = openReview(term, "> [x] modified a\n  [x] added    c\n   =  modified b  applied", "+fifteen", "+later")
	wantNoText(t, screen, "+two", "+twenty-eight")
	term.Press("n", "Right", "Down", "Down", "Space", "Enter")
	term.Await("a, hunk 2 of 2", "Apply 1 hunk? y/n")
	term.Press("y")
	term.Await("status=0")
	wantEqual(t, sh(u, "grep '[a-z]' a; ls"), "two\ntwenty-eight\nlater\na\nb\n")
}

func TestReviewTicksAMoveWhole(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "mkdir old; echo 1 > old/x; echo 2 > old/y")
	inside(u, "mv a b; sed -i s/^7$/seven/ b; mv old new")
	term := u.Terminal(80, 30)
	wantNoText(t, openReview(term, "> [x] moved    a -> b", "+seven", "3 files ticked"), "deleted ", "+20")
	term.Press("Right")
	term.Await("only be applied whole")
	term.Press("n", "Down", "Space", "Enter")
	term.Await("[x] moved    old/x -> new/x", "[x] moved    old/y -> new/y", "Apply 2 files? y/n")
	term.Press("y")
	term.Await("status=0")
	wantEqual(t, sh(u, "find * -type f | sort"), "a\nnew/x\nnew/y\n")
}

func TestReviewNamesTheFlaggedFilesThatATickTakesAlong(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "mkdir old; echo 1 > old/A; echo all: > old/Makefile")
	inside(u, "mv old new")
	term := u.Terminal(80, 30)
	openReview(term, "0 files ticked", "> [ ] moved    old/A", "together with 1 other file",
		"! build-script: old/Makefile -> new/Makefile")
}

func TestReviewTicksAWorktreeWhole(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "")
	inside(u, "git worktree add -q wt -b side; echo edit >> wt/a")
	term := u.Terminal(100, 30)
	openReview(term, "[ ] unlisted wt/")
	term.Press("End", "Space", "Enter")
	term.Await("[x] unlisted wt/", "[x] added    wt/a", "y/n")
	term.Press("y")
	term.Await("status=0")
	wantEqual(t, sh(u, "git -C wt status -sb"), "## side\n M a\n")
}

func TestReviewWritesConflictMarkersOnlyIfAsked(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "")
	inside(u, "sed -i s/^7$/theirs/ a")
	sh(u, "sed -i s/^7$/mine/ a")
	term := u.Terminal(80, 24)
	for _, c := range [][2]string{{"y", "mine\n"}, {"m", "<<<<<<<\nmine\n=======\ntheirs\n>>>>>>>\n"}} {
		openReview(term)
		term.Press("Enter")
		term.Await("write conflict markers")
		term.Press(c[0])
		term.Await("status=1")
		wantEqual(t, sh(u, "grep -v '^[0-9]' a | cut -c-7"), c[1])
	}
}

func TestOnlyKeysPressKeys(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	inside(u, "echo 1 > a; echo 2 > b")
	term := u.Terminal(80, 24)
	openReview(term)
	term.Paste("\ry nq")
	term.Press("\x1b]11;rgb:aaaa/bbbb/ffff\a", "Down")
	term.Await("> [x] added    b", "2 files ticked")

	// A terminal's answers to what the sandbox asked it, whole and in pieces.
	term.Press("Enter")
	term.Await("y/n")
	term.Paste("y")
	for _, piece := range []string{
		"\x1b[?2026;2$y", "\x1b[?2026", ";2$y", "\x1b]52;c;", "yq", "\a", "\x1bP>|", "y\x1b\\", "\x1b[?1;2", "$", "y",
	} {
		term.Press(piece)
		time.Sleep(150 * time.Millisecond) // longer than Bubble Tea waits for the rest
	}
	term.Press("n", "Up")
	term.Await("> [x] added    a", "2 files ticked")

	// What cannot be seen cannot be agreed to.
	term.Resize(20, 5)
	term.Await("too small")
	term.Press("Enter", "y", "\x1b]11")
	time.Sleep(150 * time.Millisecond)
	term.Press("C-c")
	term.Await("status=0")
	wantEqual(t, sh(u, "ls"), "")
}

func TestReviewHidesNothingBeyondTheEdge(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	fillers := []string{"漢", "🙂", "❤\ufe0f", "e\u0301", "\t", "🇩🇪", "\u2e3b", "\u202e", "\U000e0100"}
	var text strings.Builder
	for i, filler := range fillers {
		fmt.Fprintf(&text, "x = \"%s\"%c\n", strings.Repeat(filler, 37), 'A'+i)
	}
	inside(u, "printf %s '"+text.String()+"' > a.py")
	term := u.Terminal(40, 70)
	screen := strings.ReplaceAll(openReview(term, `"I`), "\n↪", "")
	for i := range fillers {
		wantText(t, screen, fmt.Sprintf("\"%c\n", 'A'+i))
	}
	wantText(t, screen, strings.Repeat("漢", 37), strings.Repeat("e\u0301", 37), strings.Repeat(`\U000e0100`, 37))
}

func TestReviewColoursCodeAndChangedWordsToTheEndOfALargeDiff(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "seq -f 'return old + %g' 50000 > z.go")
	inside(u, "mkdir many; cd many; seq 2000 | xargs touch; sed -i 's/old\\( + .*0$\\)/new\\1/' ../z.go")
	term := u.Terminal(80, 24)
	openReview(term, "2001 files ticked")
	term.Press("End", "Right", "End")
	term.Await("+return new + 50000")
	wantText(t, term.Styled(), "\x1b[35mreturn", "-return \x1b[7mold", " \x1b[7mnew")
}

func TestDiffOnATerminal(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	inside(u, `printf 'a\033[2Jb\n' > Makefile; printf '\0' > binary`)
	term := u.Terminal(100, 24)
	term.Type("airlock diff; echo status=$?")
	wantText(t, term.Await("status=0"), `+a\x1b[2Jb`, "[build-script: it runs when you build or install]", "binary or very large")
	wantText(t, term.Styled(), "\x1b[32m+a")
}
