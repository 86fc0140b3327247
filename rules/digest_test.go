package rules

import (
	"os"
	"testing"
)

// Remembered answers and counts are stored under these digests, so they must never change.
func TestDigestsAreThoseOfTheFirstRelease(t *testing.T) {
	expected := []string{
		"e44939cbdd33f4995c3595826392ffbe",
		"c2cd45586fffe2caedff5f72e735015d",
		"f15e69f71e19d5bfd3927bf60ff99a93",
		"b83f58c74156b723f44ec8f66c6fe4fb",
	}
	data, err := os.ReadFile("testdata/digests.toml")
	if err != nil {
		t.Fatal(err)
	}
	file, parseErr := Parse("digests.toml", data)
	if parseErr != nil || len(file.Rules()) != len(expected) {
		t.Fatalf("cannot read %d rules: %v", len(expected), parseErr)
	}
	for i, r := range file.Rules() {
		if r.ComputeDigest() != expected[i] {
			t.Errorf("%s has the digest %s, expected %s", r.Label(), r.ComputeDigest(), expected[i])
		}
	}
}
