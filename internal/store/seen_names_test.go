package store

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/rules"
)

func recordName(t *testing.T, dir Dir, name SeenName) {
	t.Helper()
	if err := dir.RecordNames(name.Server, []SeenName{name}, func(SeenName) bool { return true }); err != nil {
		t.Error(err)
	}
}

func TestKnownNamesAreNotWrittenAgain(t *testing.T) {
	dir := Dir(t.TempDir())
	name := SeenName{Kind: rules.ToolName, Server: "db", Text: "query"}
	recordName(t, dir, name)
	path := dir.Path(namesDir, digest.HashKey("db"))
	modifiedAt := time.Unix(1e9, 0)
	if err := os.Chtimes(path, modifiedAt, modifiedAt); err != nil {
		t.Fatal(err)
	}
	recordName(t, dir, name)
	if info, err := os.Stat(path); err != nil || !info.ModTime().Equal(modifiedAt) {
		t.Errorf("%s was written again (error: %v)", path, err)
	}
}

func TestInventedNamesStayWithinLimits(t *testing.T) {
	dir := Dir(t.TempDir())
	for i := range 2 * maxSiblingCount {
		recordName(t, dir, SeenName{Kind: rules.ToolName, Server: "db", Text: fmt.Sprint(i)})
	}
	if count := len(dir.ListSeenNames()); count != maxSiblingCount {
		t.Errorf("%d tools are stored, expected %d", count, maxSiblingCount)
	}
	for i := range 1000 {
		recordName(t, dir, SeenName{Kind: rules.ArgumentName, Server: "db", Tool: fmt.Sprint(i), Text: strings.Repeat("a", 80)})
	}
	if data, err := os.ReadFile(dir.Path(namesDir, digest.HashKey("db"))); err != nil || len(data) > maxNamesFileBytes {
		t.Errorf("the file has %d bytes, expected at most %d (error: %v)", len(data), maxNamesFileBytes, err)
	}
	for i := range maxNamesFileCount + 5 {
		recordName(t, dir, SeenName{Kind: rules.ServerName, Server: fmt.Sprint(i), Text: fmt.Sprint(i)})
	}
	if entries, err := os.ReadDir(dir.Path(namesDir)); len(entries) != maxNamesFileCount {
		t.Errorf("%d servers are stored, expected %d (error: %v)", len(entries), maxNamesFileCount, err)
	}
}

func TestParallelHooksLoseNoNameAndClaimANoticeOnce(t *testing.T) {
	dir := Dir(t.TempDir())
	var group sync.WaitGroup
	var claimCount atomic.Int32
	var names []SeenName
	for i := range 50 {
		name := SeenName{Kind: rules.ToolName, Server: "db", Text: fmt.Sprint(i)}
		names = append(names, name)
		group.Go(func() {
			recordName(t, dir, name)
			if isFirst, _ := dir.ClaimNameNotice(digest.HashKey("rule")); isFirst {
				claimCount.Add(1)
			}
		})
	}
	group.Wait()
	stored := dir.ListSeenNames()
	for _, name := range names {
		if !slices.Contains(stored, name) {
			t.Errorf("%v was lost", name)
		}
	}
	if claimCount.Load() != 1 {
		t.Errorf("the notice was claimed %d times, expected once", claimCount.Load())
	}
}
