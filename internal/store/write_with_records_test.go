package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/store"
)

func TestNoRecordClaimsAChangeThatWasNotMade(t *testing.T) {
	for name, c := range map[string]struct {
		path     string
		expected []audit.Event
	}{
		"it is made":                  {"new", []audit.Event{audit.EventSave}},
		"the data cannot be written":  {"file/new", nil},
		"the file cannot be replaced": {"directory", []audit.Event{audit.EventError, audit.EventSave}},
	} {
		root := t.TempDir()
		if err := errors.Join(os.WriteFile(filepath.Join(root, "file"), nil, 0o600), os.MkdirAll(filepath.Join(root, "directory", "entry"), 0o700)); err != nil {
			t.Fatal(err)
		}
		dir := store.Dir(filepath.Join(root, "state"))
		err := dir.WriteWithRecords(filepath.Join(root, c.path), []byte("data"), &audit.Record{Event: audit.EventSave})
		var actual []audit.Event
		for line, readErr := range dir.Log().ReadBackward() {
			if readErr != nil {
				t.Fatal(readErr)
			}
			actual = append(actual, line.Event())
		}
		if !slices.Equal(actual, c.expected) || (err == nil) != (c.path == "new") {
			t.Errorf("%s: expected the records %v, got %v and the error %v", name, c.expected, actual, err)
		}
	}
}
