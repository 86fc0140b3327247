package audit

import (
	"fmt"
	"path/filepath"
)

// diagnoseBrokenLink reports the change that explains why link does not follow the previous record.
func (v *Verifier) diagnoseBrokenLink(link ChainLink) {
	lastSeq := v.chain.head.Seq
	nextSeq := lastSeq + 1
	location := formatLocation(link.line)
	switch {
	case v.missingSeq == link.seq:
		v.result.Tampering = fmt.Sprintf("record %d was reordered: it is after record %d (%s)", link.seq, lastSeq, location)
		v.missingSeq = 0
	case v.chain.corruptCount > 0 && link.seq == nextSeq && link.prev == v.chain.head.Hash:
		v.reportTampering(nextSeq, "a line was inserted before record %d (%s)", nextSeq, formatLocation(v.chain.firstCorrupt))
	case v.chain.corruptCount > 0:
		v.reportTampering(nextSeq, "record %d was edited or cut: it is no longer a record (%s)", nextSeq, formatLocation(v.chain.firstCorrupt))
	case link.prev == v.chain.head.Hash:
		v.reportTampering(nextSeq, "record %d was edited: it is numbered %d (%s)", nextSeq, link.seq, location)
	case link.seq < nextSeq:
		v.reportTampering(link.seq, "a record was inserted: there is a second record %d, after record %d (%s)", link.seq, lastSeq, location)
	case link.seq > nextSeq:
		if v.result.Tampering == "" {
			v.missingSeq = nextSeq
		}
		v.reportTampering(nextSeq, "%s removed (%s)", formatRange(nextSeq, link.seq-1), location)
	case lastSeq == 0:
		v.reportTampering(1, "record 1 was edited: it does not start the chain (%s)", location)
	default:
		v.reportTampering(lastSeq, "record %d was edited: it does not match the hash in record %d (%s)", lastSeq, nextSeq, formatLocation(v.previous.line))
	}
}

// reportTampering keeps the first finding only, as later ones may just follow from it.
func (v *Verifier) reportTampering(seq int64, format string, args ...any) {
	if v.result.Tampering == "" {
		v.result.Tampering = fmt.Sprintf(format, args...)
		v.result.tamperedAt = seq
	}
}

// reportCrash adds a note about a torn write, up to maxNoteCount of them.
func (v *Verifier) reportCrash(corruptLine Line, recoveryStatus string) {
	const maxNoteCount = 10
	v.crashCount++
	switch {
	case v.crashCount <= maxNoteCount:
		v.result.Notes = append(v.result.Notes, fmt.Sprintf("a crash or a full disk truncated a write after record %d (%s); %s", v.chain.head.Seq, formatLocation(corruptLine), recoveryStatus))
	case v.crashCount == maxNoteCount+1:
		v.result.Notes = append(v.result.Notes, "more writes were truncated; `elicit-hook log --event recovery` lists them")
	}
}

func formatRange(first, last int64) string {
	if first >= last {
		return fmt.Sprintf("record %d was", first)
	}
	return fmt.Sprintf("records %d to %d were", first, last)
}

func formatLocation(line Line) string {
	line.Segment = filepath.Base(line.Segment)
	return line.FormatLocation()
}
