//go:build unix

package audit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/store"
)

// The commands are taken from the manual, and run while records are appended and segments roll.
func TestCopyOfLiveLogVerifies(t *testing.T) {
	manual, err := os.ReadFile("../../docs/log.md")
	requireNoError(t, err)
	_, section, _ := strings.Cut(string(manual), "## Many machines")
	_, commands, _ := strings.Cut(section, "```sh\n")
	commands, _, _ = strings.Cut(commands, "```")

	live := store.Dir(t.TempDir())
	log := live.Log()
	log.MaxSegmentBytes = 2000
	w, err := log.OpenWriter(time.Now)
	requireNoError(t, err)
	defer w.Close()
	requireNoError(t, appendWithRules(live, w, 0))
	stop := make(chan struct{})
	stopped := make(chan error)
	go func() { stopped <- appendUntil(stop, live, w) }()
	defer func() {
		close(stop)
		requireNoError(t, <-stopped)
	}()

	// The copies go on until enough of them have overlapped a roll.
	for rotationCount := 0; rotationCount < 10 && !t.Failed(); {
		before, _ := log.ListSegments()
		copied := store.Dir(filepath.Join(t.TempDir(), "host", "user"))
		shell := exec.Command("sh", "-ec", commands)
		shell.Env = append(os.Environ(), "state="+string(live), "copy="+string(copied))
		if output, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		after, _ := log.ListSegments()
		if len(after) > len(before) {
			rotationCount++
		}
		checkCopy(t, copied)
	}
}

func appendUntil(stop chan struct{}, live store.Dir, w *audit.Writer) error {
	for n := 0; ; n++ {
		select {
		case <-stop:
			return nil
		case <-time.After(time.Millisecond):
		}
		if err := appendWithRules(live, w, n/20); err != nil {
			return err
		}
	}
}

// appendWithRules keeps a rule file and then names it in a record, as the hook does.
func appendWithRules(live store.Dir, w *audit.Writer, revision int) error {
	rules := []byte("# " + strconv.Itoa(revision))
	if err := live.SaveVersion(digest.SHA256(rules), rules); err != nil {
		return err
	}
	_, err := w.Append(&audit.Record{Event: audit.EventRequest, SourceHash: digest.SHA256(rules)})
	return err
}

func checkCopy(t *testing.T, copied store.Dir) {
	result, err := copied.Log().Verify(nil, func(line audit.Line) {
		if line.IsRecord() {
			_, err := copied.ReadVersion(line.Field("source_hash"))
			requireNoError(t, err)
		}
	})
	requireNoError(t, err)
	if result.Tampering != "" || result.RecordCount == 0 {
		t.Errorf("the copy does not verify: %+v", result)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
