// Package samplelog generates an audit log for tests and benchmarks. The product does not import it.
package samplelog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
)

// Write fills a state directory that has no log yet with half a year of history. The same arguments
// give the same log, but for the user and hostname in the last record: audit.Writer appends
// that one, at end, and so makes the head.
func Write(stateDir string, recordCount int, seed uint64, end time.Time) error {
	log := audit.NewLog(stateDir)
	now := func() time.Time { return end }
	if log.ComputeSize() > 0 {
		return fmt.Errorf("%s holds a log already; name an empty directory", stateDir)
	}
	w, err := log.OpenWriter(now) // creates the initial head, from which the last writer scans forward
	if err != nil {
		return err
	}
	w.Close()
	if recordCount <= 0 {
		return nil
	}
	g := newGenerator(rand.New(rand.NewPCG(seed, 0)), recordCount, end)
	if err := writeSegments(log, g, recordCount-1); err != nil {
		return err
	}
	w, err = log.OpenWriter(now)
	if err != nil {
		return err
	}
	defer w.Close()
	_, err = w.Append(g.nextRecord())
	return err
}

func writeSegments(log audit.Log, g *generator, recordCount int) error {
	if err := os.MkdirAll(log.Dir, fsutil.PrivateDirMode); err != nil {
		return err
	}
	var segment []byte
	firstSeq := int64(1)
	prevHash := fmt.Sprintf("%064d", 0)
	for remainingCount := recordCount; remainingCount > 0; remainingCount-- {
		r := g.nextRecord()
		r.PrevHash = prevHash
		line, err := text.EncodeJSON(r)
		if err != nil {
			return err
		}
		segment = append(append(segment, line...), '\n')
		prevHash = digest.SHA256(line)
		if remainingCount == 1 || int64(len(segment)) >= log.MaxSegmentBytes {
			if err := os.WriteFile(filepath.Join(log.Dir, fmt.Sprintf("%012d.jsonl", firstSeq)), segment, fsutil.PrivateFileMode); err != nil {
				return err
			}
			segment = segment[:0]
			firstSeq = r.Seq + 1
		}
	}
	return nil
}
