//go:build integration

package claudecode_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
)

// expectLog compares the summaries of the log's records with expected, and verifies the hash chain. It omits
// outcome records, and numbers the others from 1.
func (f *fixture) expectLog(expected ...string) []audit.Record {
	f.t.Helper()
	records := f.readDecisions()
	var actual []string
	for _, record := range records {
		record.RequestSeq = int64(1 + slices.IndexFunc(records, func(r audit.Record) bool { return r.Seq == record.RequestSeq }))
		actual = append(actual, summarizeRecord(record))
	}
	if !slices.Equal(actual, expected) {
		f.t.Fatalf("the log has\n\t%s\nexpected\n\t%s\nin full:\n%s",
			strings.Join(actual, "\n\t"), strings.Join(expected, "\n\t"), f.runHook("log", "--format", "json"))
	}
	f.runHook("verify")
	return records
}

// readDecisions returns the log without its outcomes.
func (f *fixture) readDecisions() []audit.Record {
	f.t.Helper()
	return f.readRecords("--jq", `.event != "outcome"`)
}

// expectOutcomes compares the logged call outcomes with expected, ordered by RequestSeq.
func (f *fixture) expectOutcomes(expected ...audit.CallOutcome) {
	f.t.Helper()
	outcomes := f.readRecords("--event", "outcome")
	slices.SortFunc(outcomes, func(a, b audit.Record) int { return cmp.Compare(a.RequestSeq, b.RequestSeq) })
	var actual []audit.CallOutcome
	for _, record := range outcomes {
		actual = append(actual, record.Outcome)
	}
	if !slices.Equal(actual, expected) {
		f.t.Errorf("the outcomes are %q, expected %q", actual, expected)
	}
}

// summarizeRecord gives a line such as "result of 1 decline by rule never-stable".
func summarizeRecord(r audit.Record) string {
	line := string(r.Event)
	if r.RequestSeq != 0 {
		line += fmt.Sprint(" of ", r.RequestSeq)
	}
	if r.Action != "" {
		line += " " + string(r.Action)
	}
	if r.Responder != "" {
		line += " by " + r.Responder
	}
	return strings.TrimSpace(line + " " + r.Rule)
}

// hookCancelReply is the reply when the hook cancels. The client adds empty content to
// it, which it does not add to a person's cancel or its own.
const hookCancelReply = "cancel {}"

// expectReplies compares all that a server received, each reply as its action and any content.
func (f *fixture) expectReplies(server *claudetest.ScriptedServer, expected ...string) {
	f.t.Helper()
	var actual []string
	for _, reply := range server.ReadReplies() {
		line := reply.Action + reply.Error
		if reply.Content != nil {
			content, err := json.Marshal(reply.Content)
			f.requireNoError(err)
			line += " " + string(content)
		}
		actual = append(actual, line)
		f.expectEqual("the protocol revision", reply.Revision, string(f.Revision))
	}
	if !slices.Equal(actual, expected) {
		f.t.Errorf("the server received %q, expected %q", actual, expected)
	}
}

// expectResults checks that each result contains the corresponding text of expected.
func (f *fixture) expectResults(results []claudetest.Result, expected ...string) {
	f.t.Helper()
	if !slices.EqualFunc(results, expected, func(r claudetest.Result, text string) bool { return strings.Contains(r.Text, text) }) {
		f.t.Fatalf("the calls gave %+v, expected results that contain %q", results, expected)
	}
}

// expectCalls checks that a record was decided on exactly these calls.
func (f *fixture) expectCalls(record audit.Record, calls ...claudetest.Result) {
	f.t.Helper()
	var actual, expected []string
	for _, call := range record.Calls() {
		actual = append(actual, call.ID)
	}
	for _, call := range calls {
		expected = append(expected, call.ID)
	}
	slices.Sort(actual)
	slices.Sort(expected)
	if !slices.Equal(slices.Compact(actual), expected) {
		f.t.Errorf("record %d names the calls %q, expected %q", record.Seq, actual, expected)
	}
}

func (f *fixture) expectEqual(description, actual, expected string) {
	f.t.Helper()
	if actual != expected {
		f.t.Errorf("%s is %q, expected %q", description, actual, expected)
	}
}

func (f *fixture) expectContains(description, actual, expected string) {
	f.t.Helper()
	if !strings.Contains(actual, expected) {
		f.t.Errorf("%s lacks %q:\n%s", description, expected, actual)
	}
}
