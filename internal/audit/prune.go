package audit

import (
	"fmt"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
)

// PrunePlan is a plan to remove the oldest segments.
type PrunePlan struct {
	Pruned PrunedRange
	Before time.Time
	// Tampering is the finding of verify that removing them would hide.
	Tampering string
	paths     []string
}

// PlanPrune finds the oldest segments in which every record is older than before. It takes no lock, and calls onLine with every line that it verifies.
func (l Log) PlanPrune(before time.Time, onLine func(Line)) (*PrunePlan, error) {
	segments, err := l.ListSegments()
	if err != nil {
		return nil, err
	}
	plan := &PrunePlan{Before: before}
	for i, path := range segments {
		last, err := findLastRecord(path)
		if err != nil {
			return nil, err
		}
		if !last.IsRecord() {
			continue
		}
		if !last.parseTime().Before(before) {
			break
		}
		plan.Pruned = PrunedRange{LastSeq: last.Seq(), Hash: digest.SHA256(last.Text), SegmentCount: i + 1}
		plan.paths = segments[:i+1]
	}
	if plan.Pruned.SegmentCount == 0 {
		return plan, nil
	}
	result, err := l.Verify(nil, onLine)
	if result.tamperedAt <= plan.Pruned.LastSeq+1 {
		plan.Tampering = result.Tampering
	}
	return plan, err
}

// Prune appends a record of plan and then removes its segments, so a crash between the two loses nothing.
func (w *Writer) Prune(plan *PrunePlan) error {
	newestPath := plan.paths[len(plan.paths)-1]
	last, err := findLastRecord(newestPath)
	if err != nil {
		return err
	}
	if last.Seq() != plan.Pruned.LastSeq {
		return fmt.Errorf("segment %s was appended to after it was verified; run prune again", newestPath)
	}
	if newestPath >= w.log.getSegmentPath(w.state.segmentSeq) {
		w.closeSegment()
	}
	reason := fmt.Sprintf("removed %s from before %s", text.FormatCount(plan.Pruned.SegmentCount, "segment"), plan.Before.UTC().Format(TimeLayout))
	if plan.Tampering != "" {
		reason += ", which did not verify: " + plan.Tampering
	}
	if _, err := w.Append(&Record{Event: EventPrune, Pruned: &plan.Pruned, Reason: reason, IsProblem: plan.Tampering != ""}); err != nil {
		return err
	}
	if err := w.headFile.Sync(); err != nil { // it must not point into a segment that is gone
		return err
	}
	for _, path := range plan.paths {
		if err := fsutil.RemoveIfExists(path); err != nil {
			return err
		}
	}
	return fsutil.SyncDir(w.log.Dir)
}
