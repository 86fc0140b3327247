package audit_test

import (
	"strings"
	"testing"

	"elicit-hook/internal/audit"
)

func TestTruncateShortensLongestPairsFirst(t *testing.T) {
	long := strings.Repeat("word ", 100)
	line := audit.Values{"about": long, "note": long, "query": "drop table t1"}.FormatPairs().Truncate(100)
	if !strings.HasSuffix(line, `… query="drop table t1"`) || !strings.Contains(line, `note="word`) || len(line) > 105 {
		t.Errorf("got %q", line)
	}
	short := audit.Values{"a": 1, "b": strings.Repeat("x", 80)}
	if actual := short.FormatPairs().Truncate(100); actual != short.String() {
		t.Errorf("a line that fits became %q", actual)
	}
}
