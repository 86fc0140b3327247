package audit

import "fmt"

// VerifyResult is what Verify found.
type VerifyResult struct {
	RecordCount int64
	Head        Head
	// Tampering names the first change to the log, or is empty.
	Tampering string
	// Notes describe crashes, prunes, and what could not be checked.
	Notes []string
	// tamperedAt is the first record that cannot be verified.
	tamperedAt int64
}

// Verifier checks a log as its lines are fed to it in order.
type Verifier struct {
	log    Log
	result VerifyResult
	chain  chain
	// storedHead is that of the head file, if hasHead is set.
	storedHead Head
	hasHead    bool
	// anchor is a head that the log must extend, or nil. isAnchorFound is set once the chain contains it.
	anchor        *Head
	isAnchorFound bool
	// first and previous are the first record that was read, and the one before the current.
	first, previous ChainLink
	pruned          *PrunedRange // by the latest prune
	// missingSeq is a missing record. If it is read later, it was reordered and not removed.
	missingSeq int64
	crashCount int
}

// NewVerifier starts a check. The anchor, if any, is a head that the log must extend.
func (l Log) NewVerifier(anchor *Head) (*Verifier, error) {
	v := &Verifier{log: l, anchor: anchor, chain: chain{head: Head{Hash: genesisHash}}}
	v.isAnchorFound = anchor != nil && anchor.Hash == genesisHash
	if l.HeadPath == "" {
		return v, nil
	}
	// The head is read first, so that a concurrent append only makes the log longer.
	stored, isReadable, err := l.readStoredHead()
	v.storedHead = stored.head
	v.hasHead = isReadable
	return v, err
}

// Verify checks a whole log. It calls onLine, if that is not nil, with every line.
func (l Log) Verify(anchor *Head, onLine func(Line)) (VerifyResult, error) {
	v, err := l.NewVerifier(anchor)
	if err != nil {
		return VerifyResult{}, err
	}
	scan := Scan[ChainLink]{
		Logs:    []Log{l},
		Process: func(entry *Entry) ChainLink { return entry.Line.ComputeLink() },
		Consume: func(entry *Entry, link ChainLink) error {
			v.Add(link)
			if onLine != nil {
				onLine(entry.Line)
			}
			return nil
		},
	}
	if err := scan.Run(); err != nil {
		return VerifyResult{}, err
	}
	return v.Finish(), nil
}

// Add verifies the next line.
func (v *Verifier) Add(l ChainLink) {
	if !l.IsRecord() {
		v.chain.addCorruptLine(l.line)
		return
	}
	v.result.RecordCount++
	if v.result.RecordCount == 1 {
		v.startChain(l)
	}
	switch {
	case !v.chain.isNextRecord(l):
		v.diagnoseBrokenLink(l)
	case v.chain.corruptCount > 0:
		v.reportCrash(v.chain.firstCorrupt, "the log continues in record "+fmt.Sprint(l.seq))
	}
	if v.hasHead && l.seq == v.storedHead.Seq && l.hash != v.storedHead.Hash {
		v.reportTampering(l.seq, "record %d was edited: it does not match the head (%s)", l.seq, formatLocation(l.line))
	}
	if v.anchor != nil && l.hash == v.anchor.Hash && (v.anchor.Seq < 0 || v.anchor.Seq == l.seq) {
		v.isAnchorFound = true
	}
	switch l.event {
	case EventPrune:
		pruned := l.line.Get("pruned")
		v.pruned = &PrunedRange{LastSeq: pruned.Get("through").Int(), Hash: pruned.Get("hash").Str}
	case EventRecovery:
		if l.line.Get("recovered.head_lost").Bool() {
			v.reportTampering(l.seq-1, "the head was removed before record %d, so records may have been cut off there", l.seq)
		}
	}
	v.previous = l
	v.chain.advanceHead(l)
}

// startChain assumes that a log's first record is valid if it is not record 1. Finish looks for the prune that explains it.
func (v *Verifier) startChain(link ChainLink) {
	v.first = link
	if link.seq == 1 || parseFirstSeq(link.line.Segment) == 1 {
		return
	}
	if after := link.line.Get("recovered.after"); after.Exists() {
		v.first.prev = after.Str
	}
	v.chain.head = Head{link.seq - 1, link.prev}
	if v.chain.corruptCount > 0 {
		v.chain.head.Hash = v.first.prev
	}
}

// Finish checks the two ends of the log.
func (v *Verifier) Finish() VerifyResult {
	lastSeq := v.chain.head.Seq
	if startSeq := parseFirstSeq(v.first.line.Segment); startSeq > 1 {
		v.verifyPrunedRange(startSeq)
	}
	switch {
	case v.hasHead && lastSeq < v.storedHead.Seq && v.chain.corruptCount > 0:
		v.reportTampering(lastSeq+1, "record %d was edited or cut, and the head is at record %d (%s)", lastSeq+1, v.storedHead.Seq, formatLocation(v.chain.firstCorrupt))
	case v.hasHead && lastSeq < v.storedHead.Seq:
		v.reportTampering(lastSeq+1, "%s removed from the end of the log", formatRange(lastSeq+1, v.storedHead.Seq))
	case v.chain.isSuspicious:
		v.reportTampering(lastSeq+1, "a line was inserted after record %d (%s)", lastSeq, formatLocation(v.chain.firstCorrupt))
	case v.chain.corruptCount > 0:
		v.reportCrash(v.chain.firstCorrupt, "the next decision will append a recovery record")
	}
	switch {
	case v.log.HeadPath == "":
		v.result.Notes = append(v.result.Notes, "this copy has no head file, so records cut from its end would not show; copy the head too, or pass --head")
	case !v.hasHead && v.result.RecordCount > 0:
		v.reportTampering(lastSeq, "the head (%s) is missing or unreadable, so records may have been cut from the end", v.log.HeadPath)
	}
	switch {
	case v.anchor == nil, v.isAnchorFound:
	case v.first.seq > 1 && v.anchor.Hash == v.first.prev:
	case v.anchor.Seq >= 0 && v.anchor.Seq < v.first.seq:
		v.reportTampering(lastSeq, "cannot show that the log extends that head: record %d was pruned; use a later head", v.anchor.Seq)
	default:
		v.reportTampering(lastSeq, "the log does not extend the given head: it was cut or rewritten, or the head is another log's")
	}
	v.result.Head = v.chain.head
	return v.result
}

// verifyPrunedRange checks that a prune accounts for the records before the first segment.
func (v *Verifier) verifyPrunedRange(startSeq int64) {
	firstMissingSeq := int64(1)
	if v.pruned != nil {
		firstMissingSeq = v.pruned.LastSeq + 1
	}
	lastMissingSeq := v.first.seq - 1
	switch {
	case firstMissingSeq <= lastMissingSeq || v.first.seq > startSeq:
		v.result.Tampering = "" // this change is earlier in the log than any that was found
		v.missingSeq = 0
		v.reportTampering(firstMissingSeq, "%s removed from the start of the log, without a prune record", formatRange(min(firstMissingSeq, startSeq), lastMissingSeq))
	case firstMissingSeq == v.first.seq && v.pruned.Hash != v.first.prev:
		v.reportTampering(firstMissingSeq, "record %d was edited: it does not follow what was pruned (%s)", firstMissingSeq, formatLocation(v.first.line))
	default:
		v.result.Notes = append(v.result.Notes, formatRange(1, lastMissingSeq)+" pruned")
	}
}
