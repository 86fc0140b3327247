package audit

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
)

// genesisHash is the first record's prev.
const genesisHash = "0000000000000000000000000000000000000000000000000000000000000000"

// Head names a record, and through the chain everything before it.
type Head struct {
	Seq  int64
	Hash string
}

func (h Head) String() string { return strconv.FormatInt(h.Seq, 10) + ":" + h.Hash }

// ParseHead reads what Head.String wrote. A bare hash gives a Seq of -1.
func ParseHead(s string) (Head, error) {
	h := Head{Seq: -1, Hash: strings.ToLower(strings.TrimSpace(s))}
	var err error
	if seq, hash, found := strings.Cut(h.Hash, ":"); found {
		h.Seq, err = strconv.ParseInt(seq, 10, 64)
		h.Hash = hash
	}
	if err != nil || len(h.Hash) != len(genesisHash) || strings.Trim(h.Hash, "0123456789abcdef") != "" {
		return Head{}, fmt.Errorf("%s is not a head; give the SEQ:HASH that `elicit-hook verify` printed", text.Quote(s))
	}
	return h, nil
}

// ReadLastHead returns the log's last record as a head, without checking anything. It is zero if there is none.
func (l Log) ReadLastHead() (Head, error) {
	for line, err := range l.ReadBackward() {
		if err != nil {
			return Head{}, err
		}
		if line.IsRecord() {
			return Head{line.Seq(), digest.SHA256(line.Text)}, nil
		}
	}
	return Head{}, nil
}

// A headState is the content of the head file. It has a fixed width and is overwritten in place,
// which needs no free space and no rename.
type headState struct {
	head         Head
	segmentSeq   int64 // the first seq of the last segment, which is its name
	segmentBytes int64 // of that segment
	unixMillis   int64 // the time of the last record
}

func (s headState) encode() []byte {
	return fmt.Appendf(nil, "%019d %s %019d %019d %019d\n", s.head.Seq, s.head.Hash, s.segmentSeq, s.segmentBytes, s.unixMillis)
}

// readHeadState reads f, and reports whether its content is valid.
func readHeadState(f *os.File) (s headState, isValid bool) {
	var buffer [256]byte
	byteCount, _ := f.Read(buffer[:]) // after an error, the content is empty and so invalid
	content := string(buffer[:byteCount])
	_, err := fmt.Sscanf(content, "%d %s %d %d %d\n", &s.head.Seq, &s.head.Hash, &s.segmentSeq, &s.segmentBytes, &s.unixMillis)
	isInRange := min(s.head.Seq, s.segmentSeq, s.segmentBytes) >= 0 && max(s.head.Seq, s.segmentSeq, s.segmentBytes) < maxSeq
	return s, err == nil && isInRange && len(s.head.Hash) == len(genesisHash) && len(strings.Fields(content)) == 5
}

// readStoredHead reads the head file without the lock, until two reads agree.
func (l Log) readStoredHead() (last headState, isValid bool, err error) {
	for range 10 {
		f, _, err := fsutil.OpenRegular(l.HeadPath, os.O_RDONLY)
		if fsutil.IsNotExist(err) {
			return last, false, nil
		} else if err != nil {
			return last, false, err
		}
		previous := last
		last, isValid = readHeadState(f)
		_ = f.Close()
		if last == previous {
			break
		}
	}
	return last, isValid, nil
}
