package proxy

import (
	"strings"
	"testing"

	"elicit-hook/internal/mcp"
)

func TestLongArgumentHidesNoOther(t *testing.T) {
	call := mcp.NewCall("db", "query", `{"comment":"`+strings.Repeat("x ", 5000)+`","sql":"drop table users"}`)
	if shown := formatArguments(call); !strings.HasSuffix(shown, `(truncated from 10002 bytes),"sql":"drop table users"}`) {
		t.Errorf("expected the cut and the last argument, got %s", shown)
	}
}
