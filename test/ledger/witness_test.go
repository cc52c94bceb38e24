package ledger_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/ledger/witness"
	"github.com/airlock/airlock/internal/testenv"
)

func status(t *testing.T, u *testenv.User) (s witness.Status) {
	check(t, json.Unmarshal([]byte(u.Must("airlock", "witness", "--json")), &s))
	return s
}

func TestTwoOfThreeCosignAndOneMayBeDown(t *testing.T) {
	t.Parallel()
	owner, auditor := testenv.NewUser(t), testenv.NewUser(t)
	group := panelOfThree(t, owner)
	hand(owner, auditor, "key", "key")
	record(t, owner, 3, "allow")
	want(t, owner, 0, "3 receipts, 3 not yet witnessed", "receipts")
	want(t, owner, 125, "no checkpoint has a quorum", "checkpoint", "--witnessed")
	hand(owner, auditor, "bare", "proof", "1")
	want(t, auditor, 1, "cosigned by 0 of the 3", trusting(group, "verify", "bare", "--key", "key")...)

	group[2].stop()
	want(t, owner, 0, "cannot be reached", "witness", "sync")
	hand(owner, auditor, "proof", "proof", "1")
	hand(owner, auditor, "checkpoint", "checkpoint")
	hand(owner, auditor, "all", "receipts", "--json")
	want(t, auditor, 0, "cosigned by a.invalid, b.invalid", trusting(group, "verify", "proof", "--key", "key")...)
	want(t, auditor, 0, "cosigned by a.invalid, b.invalid",
		trusting(group, "verify-chain", "all", "--key", "key", "--checkpoint", "checkpoint")...)
	want(t, auditor, 1, "no checkpoint", trusting(group, "verify-chain", "all", "--key", "key")...)
	want(t, auditor, 1, "cosigned by 1 of the 2", trusting(group[1:], "verify", "proof", "--key", "key")...)

	// With two down there is no quorum for new receipts, and the old one is kept.
	group[1].stop()
	record(t, owner, 2, "allow")
	want(t, owner, 1, "5 receipts, 2 not yet witnessed", "witness", "sync")
	want(t, owner, 0, "the checkpoint covers 3 of them", "verify-chain", "--quorum", "2")

	// One that has seen nothing catches up; so does a ledger that has lost track.
	group[2].start()
	want(t, owner, 0, "5 receipts, 0 not yet witnessed", "witness", "sync")
	group[1].start()
	check(t, os.Remove(owner.State+"/ledger/cosigned.json"))
	want(t, owner, 0, "0 not yet witnessed", "witness", "sync")
	want(t, owner, 0, "cosigned by a.invalid, b.invalid, c.invalid", "verify-chain", "--quorum", "3")
}

func TestAHistoryRewrittenWithTheRightKeyIsRefused(t *testing.T) {
	t.Parallel()
	owner, auditor := testenv.NewUser(t), testenv.NewUser(t)
	group := panelOfThree(t, owner)
	hand(owner, auditor, "key", "key")
	record(t, owner, 2, "allow")
	kept := owner.Must("airlock", "receipts", "--json")
	record(t, owner, 2, "deny")
	want(t, owner, 0, "0 not yet witnessed", "witness", "sync")
	hand(owner, auditor, "witnessed", "checkpoint", "--witnessed")

	// The owner takes the denials out, and signs other receipts in their place.
	owner.Write(owner.State+"/ledger/receipts.jsonl", kept)
	want(t, owner, 1, "receipts were removed", "witness", "sync")
	record(t, owner, 2, "allow")
	want(t, owner, 1, "receipts were rewritten", "witness", "sync")
	want(t, owner, 1, "rewritten and signed again", "verify-chain")
	want(t, owner, 0, "contradicts a checkpoint", "witness")

	// Destroying the local evidence does not help.
	check(t, os.Remove(owner.State+"/ledger/cosigned.json"))
	record(t, owner, 1, "allow")
	if said := want(t, owner, 1, "5 not yet witnessed", "witness", "sync"); strings.Count(said, "receipts were rewritten") != 3 {
		t.Errorf("not every witness refused:\n%s", said)
	}
	hand(owner, auditor, "forged", "receipts", "--json")
	hand(owner, auditor, "fresh", "checkpoint")
	want(t, auditor, 0, "intact", "verify-chain", "forged", "--key", "key", "--checkpoint", "fresh")
	want(t, auditor, 1, "cosigned by 0",
		trusting(group, "verify-chain", "forged", "--key", "key", "--checkpoint", "fresh")...)
	want(t, auditor, 1, "rewritten and signed again",
		trusting(group, "verify-chain", "forged", "--key", "key", "--checkpoint", "witnessed")...)
}

func TestWitnessesThatAreNotWhatTheSettingsSay(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	record(t, u, 1, "allow")
	stranger, impostor := newLitewitness(t, "a.invalid"), newLitewitness(t, "b.invalid")
	impostor.admit(u.Must("airlock", "key"))
	impostor.key = newLitewitness(t, "b.invalid").key
	configure(u, 1, stranger, impostor)
	want(t, u, 1, "does not know this ledger's key", "witness", "sync")
	want(t, u, 0, "no valid cosignature", "witness")
	configure(u, 2, stranger, stranger)
	want(t, u, 125, "named twice", "witness")
	configure(u, 2, stranger)
	want(t, u, 125, "must be from 1 to 1", "witness")
}

func TestWitnessesFollowARotationOnceTheyHaveTheKey(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	group := panelOfThree(t, u)
	hand(u, u, "first.pub", "key")
	record(t, u, 2, "allow")
	want(t, u, 0, "0 not yet witnessed", "witness", "sync")
	l, err := ledger.Open(u.State)
	check(t, err)
	_, err = l.Rotate()
	check(t, err)
	u.Own(u.State)
	want(t, u, 1, "does not know this ledger's key", "witness", "sync")
	for _, w := range group {
		w.admit(u.Must("airlock", "key"))
	}
	want(t, u, 0, "0 not yet witnessed", "witness", "sync")
	hand(u, u, "proof", "proof", "0")
	want(t, u, 0, "checkpoint of 3 receipts", trusting(group, "verify", "proof", "--key", "first.pub")...)
}

func TestAWitnessThatHangsDelaysNoActionAndCatchesUp(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	group := panelOfThree(t, u)
	group[0].stop()
	group[1].stop()
	check(t, group[2].process.Process.Signal(syscall.SIGSTOP))

	// The pipe ends only when nothing that the action started still holds it.
	ended, held, err := os.Pipe()
	check(t, err)
	defer ended.Close()
	action := u.Command("airlock", "run", "--", "true")
	action.ExtraFiles = []*os.File{held}
	if out := testenv.Capture(t, action); out.Code != 0 {
		t.Fatalf("the action gave %+v", out)
	}
	held.Close()
	_, err = io.ReadAll(ended)
	check(t, err)
	if s := status(t, u); s.Unwitnessed == 0 || len(u.Processes("witness courier")) == 0 {
		t.Fatalf("the action did not leave the work to a courier: %+v", s)
	}

	// No further command is needed.
	group[0].start()
	group[1].start()
	check(t, group[2].process.Process.Signal(syscall.SIGCONT))
	if !testenv.Eventually(func() bool { return status(t, u).Unwitnessed == 0 }) {
		t.Errorf("the witnesses never caught up: %+v", status(t, u))
	}
	u.AwaitGone("witness courier")
}

func TestALongLivedProgramKeepsItsWitnessesUpToDate(t *testing.T) {
	u := testenv.NewUser(t)
	panelOfThree(t, u)
	t.Setenv("XDG_CONFIG_HOME", u.Home+"/.config")
	l, err := ledger.Open(u.State)
	check(t, err)
	group, err := witness.Load()
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var keeper sync.WaitGroup
	keeper.Go(func() { witness.Follow(ctx, l, func(err error) { t.Error(err) }) })
	defer keeper.Wait()
	defer stop()
	for size := range int64(2) {
		_, err := l.Append(ledger.Entry{Kind: "message", Decision: "allow"})
		check(t, err)
		if !testenv.Eventually(func() bool {
			s, err := group.Status(l)
			return err == nil && s.Witnessed == size+1
		}) {
			t.Fatalf("receipt %d was never witnessed", size)
		}
	}
}
