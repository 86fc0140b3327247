package audit

import (
	"errors"
)

// replayTail reads the lines after the head. It accepts records that continue the chain, and prepares a
// recovery record for a torn write. After any other line the chain continues from the head in a new
// segment, so that no later append can hide the change from verify.
func (w *Writer) replayTail() error {
	segments, err := w.log.ListSegments()
	if err != nil {
		return err
	}
	storedState := w.state
	c := chain{head: w.state.head}
	isIntact := false // whether the last segment has only valid records and torn writes
	for _, path := range segments {
		firstSeq := parseFirstSeq(path)
		if firstSeq == 0 || firstSeq < storedState.segmentSeq {
			continue
		}
		w.state.segmentSeq = firstSeq
		w.state.segmentBytes = 0
		if firstSeq == storedState.segmentSeq {
			w.state.segmentBytes = storedState.segmentBytes
		}
		isIntact = true
		lines := newCursor([]string{path}, w.state.segmentBytes)
		for line, hasMore := lines.Next(); hasMore; line, hasMore = lines.Next() {
			w.state.segmentBytes = line.End
			link := line.ComputeLink()
			switch {
			case !link.IsRecord():
				c.addCorruptLine(line)
			case c.isNextRecord(link):
				c.advanceHead(link)
				w.state.unixMillis = line.parseTime().UnixMilli()
			default:
				isIntact = false
			}
		}
		if lines.Err() != nil {
			return lines.Err()
		}
		if c.isSuspicious {
			c = chain{head: c.head}
			isIntact = false
		}
	}
	w.state.head = c.head
	w.needsSegmentCheck = true
	size, isOpen := w.openSegment()
	if !isOpen || !isIntact || size != w.state.segmentBytes {
		w.closeSegment()
	}
	if c.corruptCount > 0 {
		w.pendingRecovery = &Record{
			Event: EventRecovery, PrevHash: c.lastCorruptHash, Recovered: &RecoveryInfo{LastValidHash: c.head.Hash, CorruptLineCount: c.corruptCount},
			Reason: "a write was cut short, as by a crash or a full disk; it gave no approval",
		}
	}
	return nil
}

// resetHead starts an empty log. If the log has records, it prepares a recovery record for the missing head.
func (w *Writer) resetHead() error {
	w.state = headState{head: Head{Hash: genesisHash}, segmentSeq: 1}
	if err := w.headFile.Truncate(0); err != nil {
		return err
	}
	last, err := w.log.ReadLastHead()
	if err != nil {
		return err
	}
	if last.Seq > 0 {
		w.state.head = last
		w.pendingRecovery = &Record{
			Event: EventRecovery, Recovered: &RecoveryInfo{LastValidHash: last.Hash, IsHeadMissing: true},
			Reason: "the head was missing, so records may have been cut from the end before this one",
		}
		return nil
	}
	// The head is on disk before the first record, so that a log without one is never the result of a crash.
	_, err = w.headFile.WriteAt(w.state.encode(), 0)
	return errors.Join(err, w.headFile.Sync())
}
