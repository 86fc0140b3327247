// Package fleet verifies many logs together, and compares them with each other and with their earlier heads.
package fleet

import (
	"cmp"
	"slices"

	"elicit-hook/internal/audit"
)

// LogResult is the result of verifying one log.
type LogResult struct {
	Log          audit.Log
	VerifyResult audit.VerifyResult
	// Err says why the log could not be read.
	Err error
	// DuplicateOf is another directory that holds the same log, or nil.
	DuplicateOf *LogResult
	// IsRenamed says that the checkpoint was matched by the log's records, and not by its path.
	IsRenamed bool

	checkpoint *Checkpoint
	lastHead   audit.Head
	verifier   *audit.Verifier
}

// Checkpoint returns the log's earlier head, or nil if the log is new.
func (r *LogResult) Checkpoint() *Checkpoint { return r.checkpoint }

// IsIntact reports whether the log verified, and extends its checkpoint if it has one.
func (r *LogResult) IsIntact() bool { return r.Err == nil && r.VerifyResult.Tampering == "" }

// IsFailed reports whether the log did not verify. With hasHeadsFile, a second copy of a log fails too.
func (r *LogResult) IsFailed(hasHeadsFile bool) bool {
	return !r.IsIntact() || hasHeadsFile && r.DuplicateOf != nil
}

// A headIndex lists, by seq and hash, the logs that contain a record. Only records with an entry are tracked.
type headIndex map[int64]map[string][]*LogResult

func (index headIndex) trackHead(head audit.Head) {
	if index[head.Seq] == nil {
		index[head.Seq] = map[string][]*LogResult{}
	}
	index[head.Seq][head.Hash] = []*LogResult{}
}

// Verifier checks several logs as their lines are fed to it.
type Verifier struct {
	results     []*LogResult
	checkpoints []Checkpoint
	index       headIndex
}

// NewVerifier starts a check of logs against checkpoints, which may be nil.
func NewVerifier(logs []audit.Log, checkpoints []Checkpoint) *Verifier {
	v := &Verifier{checkpoints: checkpoints, index: headIndex{}}
	for _, log := range logs {
		lastHead, _ := log.ReadLastHead() // reading forward reports the error
		v.index.trackHead(lastHead)
		v.results = append(v.results, &LogResult{Log: log, lastHead: lastHead})
	}
	for _, checkpoint := range checkpoints {
		v.index.trackHead(checkpoint.Head)
	}
	matchByPath(v.results, checkpoints)
	for _, result := range v.results {
		var anchor *audit.Head
		if result.checkpoint != nil {
			anchor = &result.checkpoint.Head
		}
		result.verifier, result.Err = result.Log.NewVerifier(anchor)
	}
	return v
}

// Add verifies the next line of the log at logIndex.
func (v *Verifier) Add(logIndex int, link audit.ChainLink) {
	result := v.results[logIndex]
	result.verifier.Add(link)
	head := link.Head()
	if byHash := v.index[head.Seq]; link.IsRecord() && byHash[head.Hash] != nil {
		byHash[head.Hash] = append(byHash[head.Hash], result)
	}
}

// Finish returns the result of each log, and the checkpoints that match no log.
func (v *Verifier) Finish() (results []*LogResult, missing []Checkpoint) {
	for _, result := range v.results {
		if result.Err == nil {
			result.VerifyResult = result.verifier.Finish()
		}
	}
	missing = matchByRecords(v.results, v.checkpoints, v.index)
	for _, result := range v.results {
		for _, other := range v.index[result.lastHead.Seq][result.lastHead.Hash] {
			result.markDuplicate(other)
			other.markDuplicate(result)
		}
	}
	return v.results, missing
}

// VerifyLogs reads each log by itself, so that an unreadable one does not stop the others. It calls onLine with every line.
func VerifyLogs(logs []audit.Log, checkpoints []Checkpoint, onLine func(audit.Line)) (results []*LogResult, missing []Checkpoint) {
	v := NewVerifier(logs, checkpoints)
	for i, result := range v.results {
		result.Err = cmp.Or(result.Err, audit.Scan[audit.ChainLink]{
			Logs:    []audit.Log{result.Log},
			Process: func(entry *audit.Entry) audit.ChainLink { return entry.Line.ComputeLink() },
			Consume: func(entry *audit.Entry, link audit.ChainLink) error {
				onLine(entry.Line)
				v.Add(i, link)
				return nil
			},
		}.Run())
	}
	return v.Finish()
}

// matchByRecords assigns each unmatched checkpoint to an unmatched log that contains its record, and returns the rest.
func matchByRecords(results []*LogResult, checkpoints []Checkpoint, index headIndex) (missing []Checkpoint) {
	for i, checkpoint := range checkpoints {
		if slices.ContainsFunc(results, func(r *LogResult) bool { return r.checkpoint == &checkpoints[i] }) {
			continue
		}
		candidates := index[checkpoint.Head.Seq][checkpoint.Head.Hash]
		if j := slices.IndexFunc(candidates, func(r *LogResult) bool { return r.checkpoint == nil }); j >= 0 {
			candidates[j].checkpoint = &checkpoints[i]
			candidates[j].IsRenamed = checkpoint.Dir != ""
		} else {
			missing = append(missing, checkpoint)
		}
	}
	return missing
}

// markDuplicate marks r as a copy of other, unless only r extends a checkpoint and so is the original.
func (r *LogResult) markDuplicate(other *LogResult) {
	if r != other && (!r.extendsCheckpoint() || other.extendsCheckpoint()) {
		r.DuplicateOf = other
	}
}

func (r *LogResult) extendsCheckpoint() bool {
	return r.checkpoint != nil && r.checkpoint.Head.Seq > 0 && r.IsIntact()
}
