package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

const (
	acceptRule   = `rule = [{ server = "desk", message = "Go?", action = "accept", content = { region = "eu" } }]`
	declineRule  = `rule = [{ action = "decline" }]`
	rememberRule = `rule = [{ server = "desk", action = "ask", remember = "1h", remember_by = ".fields" }]`
	limitedRule  = `rule = [{ server = "desk", message = "Go?", action = "accept", content = { region = "eu" }, limit = { count = 1, per = "1h" } }]`
)

// A fakeClient is a client adapter that keeps its dialogs in memory.
type fakeClient struct {
	t         *testing.T
	engine    *Engine
	dialogs   []*Dialog
	dialogErr error
	sent      policy.Decision
}

func newFakeClient(t *testing.T, source string) *fakeClient {
	t.Helper()
	file := policy.NewRuleFile(policy.ScopeUser, "rules.toml", []byte(source))
	if file.ParseError != nil {
		t.Fatal(file.ParseError)
	}
	c := &fakeClient{t: t}
	dir := store.Dir(t.TempDir())
	c.engine = &Engine{
		Policy:  &policy.Policy{RuleFiles: []*policy.RuleFile{file}},
		Store:   dir,
		Session: dir.Session("s1"),
		Now:     time.Now,
		Warn:    func(string) {},
		Send: func(d policy.Decision, _ int64) error {
			c.sent = d
			return nil
		},
	}
	return c
}

func (c *fakeClient) Persist()      {}
func (c *fakeClient) Close() error  { return nil }
func (c *fakeClient) Commit() error { return nil }

func (c *fakeClient) OpenDialog(dialog *Dialog) error {
	c.dialogs = append(c.dialogs, dialog)
	return c.dialogErr
}

func (c *fakeClient) Correlate() Correlation {
	correlation := Correlation{Dialogs: c.dialogs, IsAmbiguous: len(c.dialogs) > 1}
	for _, dialog := range c.dialogs {
		correlation.Seqs = append(correlation.Seqs, dialog.Seq)
	}
	return correlation
}

func (c *fakeClient) sendRequest(message string) mcp.Action {
	c.t.Helper()
	request := rules.Request{Server: "desk", Mode: mcp.FormMode, Message: message, Schema: `{"properties":{"region":{"type":"string"}}}`}
	if err := c.engine.DecideRequest(c.t.Context(), rules.NewRequest(request), "", nil, c); err != nil {
		c.t.Fatal(err)
	}
	return c.sent.Answer.Action
}

func (c *fakeClient) acceptDialog() {
	c.t.Helper()
	result := Result{
		Origin:     &rules.Request{Server: "desk", Mode: mcp.FormMode, IsUnknown: true},
		Answer:     policy.Answer{Action: mcp.Accept, Content: form.Content{"region": "eu"}, By: policy.ByPerson},
		Correlator: c,
	}
	if err := c.engine.DecideResult(c.t.Context(), result); err != nil {
		c.t.Fatal(err)
	}
	c.dialogs = nil
}

func (c *fakeClient) listLoggedCodes() (codes []string) {
	c.t.Helper()
	for line, err := range c.engine.Store.Log().ReadBackward() {
		record, decodeErr := line.Decode()
		if err != nil || decodeErr != nil {
			c.t.Fatal(err, decodeErr)
		}
		codes = slices.Insert(codes, 0, record.Code)
	}
	return codes
}

func TestRequestDecisionDependsOnStoredState(t *testing.T) {
	makeLogUnwritable := func(c *fakeClient) {
		if err := os.WriteFile(filepath.Join(string(c.engine.Store), "audit"), nil, 0o600); err != nil {
			c.t.Fatal(err)
		}
	}
	answerOnce := func(c *fakeClient) {
		c.sendRequest("Go?")
		c.acceptDialog()
	}
	for name, test := range map[string]struct {
		source       string
		setUp        func(*fakeClient)
		elapsed      time.Duration
		expected     mcp.Action
		expectedCode policy.Code
	}{
		"an accept":                  {source: acceptRule, expected: mcp.Accept},
		"no rule":                    {expected: mcp.Ask, expectedCode: policy.CodeNoMatch},
		"an accept with no record":   {source: acceptRule, setUp: makeLogUnwritable, expected: mcp.Cancel, expectedCode: policy.CodeStateError},
		"a refusal with no record":   {source: declineRule, setUp: makeLogUnwritable, expected: mcp.Decline, expectedCode: policy.CodeStateError},
		"a dialog with no record":    {setUp: makeLogUnwritable, expected: mcp.Cancel, expectedCode: policy.CodeStateError},
		"a limit within its period":  {source: limitedRule, setUp: exhaustLimit, elapsed: 59 * time.Minute, expected: mcp.Ask, expectedCode: policy.CodeLimitReached},
		"a limit after its period":   {source: limitedRule, setUp: exhaustLimit, elapsed: 61 * time.Minute, expected: mcp.Accept},
		"during a pause":             {source: acceptRule, setUp: pauseForAnHour, elapsed: 59 * time.Minute, expected: mcp.Ask, expectedCode: policy.CodePaused},
		"after a pause":              {source: acceptRule, setUp: pauseForAnHour, elapsed: 61 * time.Minute, expected: mcp.Accept},
		"a remembered answer":        {source: rememberRule, setUp: answerOnce, elapsed: 59 * time.Minute, expected: mcp.Accept},
		"an expired answer":          {source: rememberRule, setUp: answerOnce, elapsed: 61 * time.Minute, expected: mcp.Ask},
		"an answer to either of two": {source: rememberRule, setUp: answerAmbiguously, expected: mcp.Ask},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newFakeClient(t, test.source)
				if test.setUp != nil {
					test.setUp(c)
				}
				time.Sleep(test.elapsed)
				if actual := c.sendRequest("Go?"); actual != test.expected || c.sent.Code != test.expectedCode {
					t.Errorf("expected %s with the code %q, got %s with %+v", test.expected, test.expectedCode, actual, c.sent.Explanation)
				}
			})
		})
	}
}

func exhaustLimit(c *fakeClient) { c.sendRequest("Go?") }

func pauseForAnHour(c *fakeClient) {
	if err := c.engine.Store.Pause(time.Now().Add(time.Hour)); err != nil {
		c.t.Fatal(err)
	}
}

func answerAmbiguously(c *fakeClient) {
	c.sendRequest("Go?")
	c.sendRequest("Stop?")
	c.acceptDialog()
}

func TestADialogThatCannotBeStoredIsCancelledAndRetracted(t *testing.T) {
	c := newFakeClient(t, "")
	c.dialogErr = errors.New("disk full")
	if actual := c.sendRequest("Go?"); actual != mcp.Cancel {
		t.Errorf("expected a cancel, got %s", actual)
	}
	if codes := c.listLoggedCodes(); !slices.Equal(codes, []string{"no_match", "retracted"}) {
		t.Errorf("expected the request and its retraction, got %q", codes)
	}
}
