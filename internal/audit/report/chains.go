package report

import (
	"cmp"
	"slices"

	"elicit-hook/internal/audit"
)

// ChainStatus is what was found about a log. It is also its class in the style sheet.
type ChainStatus string

// A log is StatusVerified only if it extends an earlier head. Without one it is StatusConsistent:
// it agrees with itself, which a rewritten log does too.
const (
	StatusVerified   ChainStatus = "verified"
	StatusConsistent ChainStatus = "consistent"
	StatusDoubled    ChainStatus = "doubled"
	StatusMissing    ChainStatus = "missing"
	StatusUnreadable ChainStatus = "unreadable"
	StatusTampered   ChainStatus = "tampered"
)

// Chain is the result of verifying one log.
type Chain struct {
	audit.VerifyResult
	Dir              Text
	CorruptLineCount int64
	Status           ChainStatus
	// Finding explains a Status other than StatusVerified and StatusConsistent.
	Finding  Text
	IsFailed bool
}

func (r *Report) listChains(corruptLineCounts []int64) (chains []Chain) {
	for i, result := range r.LogResults {
		chain := Chain{
			VerifyResult: result.VerifyResult, Dir: Text(result.Log.Dir), CorruptLineCount: corruptLineCounts[i],
			Status: StatusConsistent, IsFailed: result.IsFailed(r.Options.Checkpoints != nil),
		}
		switch {
		case result.Err != nil:
			chain.Status, chain.Finding = StatusUnreadable, Text(result.Err.Error())
		case chain.Tampering != "":
			chain.Status, chain.Finding = StatusTampered, Text(chain.Tampering)
		case result.DuplicateOf != nil:
			chain.Status, chain.Finding = StatusDoubled, Text("it is the same log as "+result.DuplicateOf.Log.Dir+", so its records count twice")
		case result.Checkpoint() != nil:
			chain.Status = StatusVerified
		}
		chains = append(chains, chain)
	}
	for _, checkpoint := range r.MissingLogs {
		finding := "the log is missing, and it had " + formatCount(checkpoint.Head.Seq, "record")
		chains = append(chains, Chain{Dir: Text(cmp.Or(checkpoint.Dir, checkpoint.Head.String())), Status: StatusMissing, Finding: Text(finding), IsFailed: true})
	}
	return chains
}

// ListFailedChains returns the logs that did not verify.
func (r *Report) ListFailedChains() []Chain {
	return slices.DeleteFunc(slices.Clone(r.Chains), func(chain Chain) bool { return !chain.IsFailed })
}

// FindWorstStatus returns the status of the report as a whole.
func (r *Report) FindWorstStatus() ChainStatus {
	for _, status := range []ChainStatus{StatusTampered, StatusUnreadable, StatusMissing, StatusDoubled, StatusConsistent} {
		if slices.ContainsFunc(r.Chains, func(chain Chain) bool { return chain.Status == status }) {
			return status
		}
	}
	return StatusVerified
}
