//go:build unix

package manual_test

import (
	"path/filepath"
	"strings"
	"testing"
)

// Words are counted as wc -w counts them.
const (
	maxManualWordCount = 13_000
	maxPageWordCount   = 2_500
	maxReadmeWordCount = 699
)

func TestTheManualIsWithinItsWordLimits(t *testing.T) {
	totalWordCount := 0
	for _, path := range listPages(t) {
		maxWordCount := maxPageWordCount
		if filepath.Base(path) == "README.md" {
			maxWordCount = maxReadmeWordCount
		}
		wordCount := len(strings.Fields(readFile(t, path)))
		if wordCount > maxWordCount {
			t.Errorf("%s has %d words, expected at most %d", path, wordCount, maxWordCount)
		}
		totalWordCount += wordCount
	}
	if totalWordCount > maxManualWordCount {
		t.Errorf("README.md and docs/*.md have %d words, expected at most %d", totalWordCount, maxManualWordCount)
	}
}
