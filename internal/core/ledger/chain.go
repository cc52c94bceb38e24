package ledger

import (
	"context"
	"io"

	"golang.org/x/mod/sumdb/tlog"
)

// Trust is what a verifier knows from elsewhere than the record itself.
type Trust struct {
	Keys Keys

	// Checkpoint, if set, must be of the chain's first receipts. Without one,
	// receipts that were cut off the end cannot be missed.
	Checkpoint *Checkpoint

	// Policy says who must have cosigned the checkpoint.
	Policy Policy

	// Progress, if set, is told now and then how many receipts have passed.
	Progress func(receipts int64)
}

// A Report describes a chain that is intact.
type Report struct {
	Log       string `json:"log"`
	Receipts  int64  `json:"receipts"`
	Root      Hash   `json:"root"`
	Rotations int    `json:"rotations"`

	// Checkpointed is how many of the receipts the checkpoint covers, and
	// Cosigners are the policy's witnesses that cosigned it.
	Checkpointed int64    `json:"checkpointed"`
	Cosigners    []string `json:"cosigners,omitempty"`
}

// VerifyChain checks that export holds a ledger's receipts, one a line, from the
// first on. It uses every core and little memory. If the export is not intact,
// the error is a [*Fault] that names the first bad receipt.
func VerifyChain(ctx context.Context, export io.Reader, trust Trust) (Report, error) {
	report, err := verifyChain(ctx, export, trust, nil)
	if err == nil && report.Receipts == 0 && trust.Checkpoint == nil {
		return Report{}, faultf(CauseTruncated, "the export holds no receipts").at(0, 0)
	}
	return report, err
}

// verifyChain also holds the chain to earlier checkpoints, which need no quorum.
func verifyChain(ctx context.Context, export io.Reader, trust Trust, earlier []Checkpoint) (Report, error) {
	const progressEvery = 1 << 12
	checkpoints := earlier
	if trust.Checkpoint != nil {
		checkpoints = append([]Checkpoint{*trust.Checkpoint}, earlier...)
	} else if trust.Policy.quorum > 0 {
		return Report{}, faultf(CauseQuorum, "there is no checkpoint that enough witnesses have cosigned").
			hint("the ledger's owner can get one with: airlock witness sync && airlock checkpoint --witnessed")
	}
	c := newChain(trust.Keys, checkpoints)
	for line, err := range unsealExport(ctx, export) {
		if err != nil {
			return Report{}, err
		}
		if fault := c.add(line); fault != nil {
			return Report{}, fault.at(c.tree.size, line.number)
		}
		if trust.Progress != nil && c.tree.size%progressEvery == 0 {
			trust.Progress(c.tree.size)
		}
	}
	report := Report{Log: c.keys.log, Receipts: c.tree.size, Root: c.tree.root(), Rotations: c.rotations}
	for i, checkpoint := range checkpoints {
		fault := checkpoint.check(c.keys)
		if fault == nil && i == 0 && trust.Checkpoint != nil {
			report.Checkpointed = checkpoint.Size
			report.Cosigners, fault = trust.Policy.cosigners(checkpoint)
		}
		if fault == nil {
			fault = c.matches(checkpoint)
		}
		if fault != nil {
			return Report{}, fault
		}
	}
	return report, nil
}

// A chain is what must be remembered of the receipts that have passed.
type chain struct {
	keys      Keys
	head      Hash
	tree      frontier
	rotations int
	roots     map[int64]Hash // at the sizes of the checkpoints
}

func newChain(keys Keys, checkpoints []Checkpoint) *chain {
	c := &chain{keys: keys, roots: make(map[int64]Hash)}
	for _, checkpoint := range checkpoints {
		c.roots[checkpoint.Size] = c.tree.root() // right for size 0; add corrects the others
	}
	return c
}

func (c *chain) add(line *exportLine) (fault *Fault) {
	r := &line.receipt
	switch {
	case line.fault != nil:
		return line.fault
	case r.Index > c.tree.size:
		return faultf(CauseOrder, "it is missing or has been moved: receipt %d is in its place", r.Index)
	case r.Index < c.tree.size:
		return faultf(CauseOrder, "receipt %d is in its place, for a second time", r.Index)
	case r.Prev != c.head:
		return faultf(CauseLink,
			"it does not follow from the receipt before it, so the two are from different histories")
	}
	if fault = c.keys.check(r); fault != nil {
		return fault
	}
	if c.keys, fault = c.keys.follow(r); fault != nil {
		return fault
	}
	if r.Kind == KindRotation {
		c.rotations++
	}
	c.head = r.Hash
	c.tree.push(line.leaf, func(tlog.Hash) {})
	if _, wanted := c.roots[c.tree.size]; wanted {
		c.roots[c.tree.size] = c.tree.root()
	}
	return nil
}

func (c *chain) matches(checkpoint Checkpoint) *Fault {
	switch {
	case c.tree.size < checkpoint.Size:
		return faultf(CauseTruncated, "it is missing: the chain ends after %d receipts, and the checkpoint has %d",
			c.tree.size, checkpoint.Size).at(c.tree.size, 0)
	case c.roots[checkpoint.Size] != checkpoint.Root:
		return faultf(CauseHistory,
			"the first %d receipts are not those of the checkpoint: the history was rewritten and signed again",
			checkpoint.Size)
	}
	return nil
}
