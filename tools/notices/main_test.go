package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newDependency(t *testing.T, names ...string) dependency {
	t.Helper()
	d := dependency{"sample v1.0.0", t.TempDir()}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(d.dir, name), []byte("text of "+name+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func TestNoticeIncludesLicenseAndNoticeFiles(t *testing.T) {
	actual, err := newDependency(t, "License.txt", "NOTICE", "README.md", "license.go").readNotice()
	const expected = "\n==== sample v1.0.0: License.txt\n\ntext of License.txt\n\n==== sample v1.0.0: NOTICE\n\ntext of NOTICE\n"
	if err != nil || string(actual) != expected {
		t.Errorf("got %q and %v, expected %q", actual, err, expected)
	}
}

func TestAModuleWithNoLicenceStopsTheRelease(t *testing.T) {
	_, err := newDependency(t, "PATENTS", "license.go").readNotice()
	if err == nil || !strings.Contains(err.Error(), "sample v1.0.0 has no licence file") {
		t.Errorf("got %v", err)
	}
}
