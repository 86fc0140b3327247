package main

import (
	"strings"
	"testing"
)

func TestAnotherVersionThanTheBinarysStopsTheRelease(t *testing.T) {
	t.Chdir("../..")
	err := run([]string{"0.0.1", t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "set version_template in .goreleaser.yaml") {
		t.Errorf("got %v", err)
	}
}
