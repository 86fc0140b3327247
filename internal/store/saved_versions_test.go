package store

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

// measureVersions saves answerCount answers one by one, and returns the size of versions/ in bytes.
func measureVersions(t *testing.T, answerCount int) (byteCount int64) {
	t.Helper()
	dir := Dir(t.TempDir())
	source := SavedFileMarker + "\n"
	for i := range answerCount {
		source += fmt.Sprintf("\n[[rule]]\nname = 'saved-%012d'\nserver = 'desk'\naction = 'accept'\ncontent = { a = 'typed' }\n", i)
		if err := dir.StoreSavedGuards("always.toml", []byte(source)); err != nil {
			t.Fatal(err)
		}
	}
	if summaries, err := dir.ReadSavedSummary(digest.SHA256(source)); len(summaries) != answerCount {
		t.Fatalf("the last version has %d summaries, expected %d: %v", len(summaries), answerCount, err)
	}
	paths, _ := fsutil.ListDir(dir.Path("versions"), "")
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		byteCount += info.Size()
	}
	return byteCount
}

func TestVersionsGrowLinearlyWithSavedAnswers(t *testing.T) {
	smallBytes, largeBytes := measureVersions(t, 20), measureVersions(t, 60)
	if largeBytes > 4*smallBytes {
		t.Errorf("20 answers take %d bytes, and 60 take %d", smallBytes, largeBytes)
	}
}

func TestStoreSavedChangeEqualsFullSummary(t *testing.T) {
	formatRule := func(name, action string) string {
		return "\n[[rule]]\nname = \"" + name + "\"\naction = \"" + action + "\"\n"
	}
	const unnamed = "\n[[rule]]\naction = \"decline\"\n"
	a, b := formatRule("a", "accept"), formatRule("b", "accept")
	dir := Dir(t.TempDir())
	var previous []byte
	for i, source := range []string{a, a + b, b, b + "# a comment\n", formatRule("b", "decline"), unnamed + unnamed + "# other\n" + a, unnamed + a, a, ""} {
		content := fmt.Appendf(nil, "# version %d\n%s", i, source)
		if err := dir.StoreSavedChange("always.toml", previous, content, nil); err != nil {
			t.Fatal(err)
		}
		actual, err := dir.ReadSavedSummary(digest.SHA256(content))
		if expected := SummarizeSavedRules(content); err != nil || !slices.Equal(actual, expected) {
			t.Errorf("version %d: expected %q, got %q and the error %v", i, expected, actual, err)
		}
		previous = content
	}
}
