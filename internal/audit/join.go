package audit

// JoinWindowSize is for how many records an exchange accepts later ones. It bounds a reader's memory.
// A record outside the window starts its own exchange.
const JoinWindowSize = 5000

// Joiner joins records into exchanges. Every view of the log uses it, so that they all agree.
type Joiner struct {
	emit          func(*Exchange) error
	entryCount    int64
	openExchanges []*Exchange // oldest first
	byRecord      map[recordID]*Exchange
	firstSeq      map[int]int64 // the first record that was read, by log index
}

type recordID struct {
	logIndex int
	seq      int64
}

// NewJoiner returns a joiner that emits each exchange once, in the order of their first records.
func NewJoiner(emit func(*Exchange) error) *Joiner {
	return &Joiner{emit: emit, byRecord: map[recordID]*Exchange{}, firstSeq: map[int]int64{}}
}

// Add takes the next entry, which must be a record.
func (j *Joiner) Add(entry *Entry) error {
	entry.Event = entry.Line.Event()
	role, references := classifyRecord(entry.Line, entry.Event)
	entry.Role = role
	entry.Seq = entry.Line.Seq()
	entry.Index = j.entryCount
	j.entryCount++
	if j.firstSeq[entry.LogIndex] == 0 {
		j.firstSeq[entry.LogIndex] = entry.Seq
	}
	var isJoined, isLate bool
	for _, seq := range references {
		x := j.byRecord[recordID{entry.LogIndex, seq}]
		switch {
		case x == nil:
			isLate = isLate || seq >= j.firstSeq[entry.LogIndex] && seq < entry.Seq
		case role == RoleAnnotation || x.awaitsResponse():
			x.Later = append(x.Later, entry)
			isJoined = true
			if role != RoleAmbiguousResponse {
				entry.Exchange = x
			}
		}
	}
	if !isJoined {
		entry.Exchange = &Exchange{First: entry, IsLate: isLate && role != RoleAnnotation}
		j.openExchanges = append(j.openExchanges, entry.Exchange)
	}
	if entry.Exchange != nil {
		j.byRecord[recordID{entry.LogIndex, entry.Seq}] = entry.Exchange
	}
	return j.emitBefore(j.entryCount - JoinWindowSize)
}

// OpenExchanges returns the exchanges that were not emitted yet, oldest first.
func (j *Joiner) OpenExchanges() []*Exchange { return j.openExchanges }

// Flush emits the exchanges that are still open.
func (j *Joiner) Flush() error { return j.emitBefore(j.entryCount) }

// emitBefore emits the exchanges whose first entry is before index.
func (j *Joiner) emitBefore(index int64) error {
	for len(j.openExchanges) > 0 && j.openExchanges[0].First.Index < index {
		x := j.openExchanges[0]
		j.openExchanges[0] = nil // or the queue would keep it in memory
		j.openExchanges = j.openExchanges[1:]
		delete(j.byRecord, recordID{x.First.LogIndex, x.First.Seq})
		for _, entry := range x.Later {
			delete(j.byRecord, recordID{entry.LogIndex, entry.Seq})
		}
		if err := j.emit(x); err != nil {
			return err
		}
	}
	return nil
}
