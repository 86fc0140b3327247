package claudetest_test

import (
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

func TestAMissingClientFailsInAndOutsideCI(t *testing.T) {
	const expected = "ELICIT_HOOK_TEST_NPM is not set"
	t.Setenv("ELICIT_HOOK_TEST_NPM", "")
	for _, ci := range []string{"", "true"} {
		t.Setenv("CI", ci)
		isCleanedUp := false
		err := claudetest.RunStandalone(func(tb claudetest.TB) {
			tb.Cleanup(func() { isCleanedUp = true })
			claudetest.New(tb)
		})
		if err == nil || !strings.HasPrefix(err.Error(), expected) || !isCleanedUp {
			t.Errorf("CI=%q: got %v (cleaned up: %t), expected %q", ci, err, isCleanedUp, expected)
		}
	}
}
