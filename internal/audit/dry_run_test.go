package audit

import (
	"testing"

	"elicit-hook/internal/mcp"
)

func TestIsChangedByDryRun(t *testing.T) {
	for _, c := range []struct {
		action    mcp.Action
		on, event Event
		actual    mcp.Action
		source    string
		expected  bool
	}{
		{mcp.Decline, EventRequest, EventRequest, mcp.Accept, "file", true},
		{mcp.Cancel, EventRequest, EventRequest, mcp.Ask, "", true},
		{mcp.Decline, EventRequest, EventRequest, mcp.Cancel, "file", false},
		{mcp.Decline, EventResult, EventResult, mcp.Accept, "", true},
		{mcp.Delegate, EventRequest, EventRequest, mcp.Ask, "file", true},
		{mcp.Delegate, EventCall, EventCall, mcp.Decline, "file", false},
		{mcp.Ask, EventRequest, EventRequest, mcp.Accept, "file", true},
		{mcp.Ask, EventRequest, EventRequest, mcp.Ask, "", false},
		{mcp.Ask, EventCall, EventCall, mcp.None, "", true},
		{mcp.Ask, EventResult, EventResult, mcp.Accept, "", false},
		{mcp.Accept, EventRequest, EventRequest, mcp.Ask, "", true},
		{mcp.Accept, EventRequest, EventRequest, mcp.Ask, "file", false},
		{mcp.Accept, EventRequest, EventRequest, mcp.Accept, "file", false},
		{mcp.Accept, EventCall, EventCall, mcp.None, "", true},
		{mcp.Accept, EventResult, EventRequest, mcp.Accept, "file", true},
		{mcp.Accept, EventResult, EventResult, mcp.Decline, "file", false},
	} {
		o := DryRunResult{Action: c.action, Stage: string(c.on)}
		record := Record{Event: c.event, Action: c.actual, Source: c.source}
		if actual := record.IsChangedBy(o); actual != c.expected {
			t.Errorf("%+v: got %v", c, actual)
		}
	}
}
