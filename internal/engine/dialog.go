package engine

import (
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Dialog is a request that was left to a person, with all that its result will need.
type Dialog struct {
	Seq          int64               `json:"-"`
	ID           string              `json:"id"`
	Request      rules.Request       `json:"question"`
	Calls        []*mcp.Call         `json:"calls"`
	RecordPaths  []string            `json:"record"`
	PinnedFields policy.PinnedFields `json:"fixed"`
	// RequiredByRule says that a rule required the dialog, so that a saved answer would not replace it.
	RequiredByRule bool             `json:"by_rule"`
	CacheKey       *policy.CacheKey `json:"memo"`
}

// Key is equal for two requests if a result has the same effect on either. It is empty for an unknown request.
func (d *Dialog) Key() string {
	if d.Request.IsUnknown {
		return ""
	}
	identities := make([]string, len(d.Calls))
	for i, call := range d.Calls {
		if call != nil {
			identities[i] = call.Identity() + call.AgentType + " " + call.PermissionMode
		}
	}
	slices.Sort(identities)
	withoutCalls := *d
	withoutCalls.Calls = nil
	encoded, _ := text.EncodeJSON(withoutCalls) // all of it came from JSON or TOML
	return digest.HashKey(append(slices.Compact(identities), encoded)...)
}

// A PendingRequest is a client adapter's handle on a request that is being decided.
type PendingRequest interface {
	// Persist is called before an approver runs, as the client may end the process meanwhile.
	Persist()
	// OpenDialog stores the request until its result comes. After an error, the dialog must not be shown.
	OpenDialog(*Dialog) error
	// Close is called for a request that gets no dialog.
	Close() error
}

// A Correlator finds the requests that one result may answer.
type Correlator interface {
	// Correlate has no side effects. It is called again under the lock.
	Correlate() Correlation
	// Commit applies the latest correlation. The caller holds the lock.
	Commit() error
}

// Correlation lists the requests that a result or a withdrawal may belong to.
type Correlation struct {
	// Dialogs lists identical requests once. Seqs has the record of every request.
	Dialogs []*Dialog
	Seqs    []int64
	// IsAmbiguous is set if it matters which of the requests is meant.
	IsAmbiguous bool
}

// Annotate sets the request that record ends, or those that it may end.
func (c Correlation) Annotate(record *audit.Record) {
	const maxCandidateCount = 100
	record.IsAmbiguous = c.IsAmbiguous
	if !c.IsAmbiguous && len(c.Seqs) == 1 {
		record.RequestSeq = c.Seqs[0]
		return
	}
	record.CandidateSeqs = c.Seqs[:min(len(c.Seqs), maxCandidateCount)]
}

// isEquivalent reports whether a result is decided the same under both correlations.
func (c Correlation) isEquivalent(other Correlation) bool {
	hasSameKey := func(a, b *Dialog) bool { return a.Key() == b.Key() }
	return c.IsAmbiguous == other.IsAmbiguous && slices.EqualFunc(c.Dialogs, other.Dialogs, hasSameKey)
}

// getCertainDialog returns the one request that is meant, or nil.
func (c Correlation) getCertainDialog() *Dialog {
	if c.IsAmbiguous || len(c.Dialogs) != 1 {
		return nil
	}
	return c.Dialogs[0]
}
