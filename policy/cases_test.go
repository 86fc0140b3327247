package policy_test

import (
	_ "embed"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// A testCase is one [[case]] of a file in testdata.
type testCase struct {
	Name string

	// The text of each rule file. The project's is trusted unless the case says otherwise.
	Managed, Project, User string
	Untrusted              bool
	// LastGood makes the project's text its last good version, and CommandsDisabled forbids its commands.
	LastGood         bool
	CommandsDisabled bool `toml:"commands_disabled"`

	request
	// Call makes the case a tool call, written as in Calls.
	Call string
	// ReadOnly has the readOnlyHint of each tool whose annotations are known.
	ReadOnly map[string]bool `toml:"read_only"`
	// Answer makes the case a result: it is what the person did in the dialog.
	Answer *answer
	// Candidates are the requests that a result may belong to, if there are several.
	Candidates []request
	// PinnedFields is the fields that approvers set before the dialog opened.
	PinnedFields map[string]any `toml:"pinned_fields"`

	Approvers    map[string]answer // by command, or by command and tool; beside the actions, "fail" and "preview"
	CachedAnswer *cachedAnswer     `toml:"cached_answer"`
	UsageCounts  map[string]int64  `toml:"usage_counts"`  // by rule; -1 is a count that cannot be read
	AuditFailure bool              `toml:"audit_failure"` // the decision could not be logged

	Expected    outcome
	Explanation explanation
}

// A request is by default the form "deploy" from the server "s", with the message "Deploy?".
type request struct {
	Server, Message, Mode, URL string
	Form                       string   // a name in testdata/forms.json, or a JSON schema
	IsUnknown                  bool     `toml:"is_unknown"`
	Calls                      []string // each a tool's name, a space and its JSON input, or "unknown"
}

type answer struct {
	Action  string
	Content map[string]any
}

// cachedAnswer is what the person accepted earlier, under the same rules.
type cachedAnswer struct {
	request
	Content map[string]any
}

// outcome is a decision. Whatever a case leaves out must be empty.
type outcome struct {
	Action            string
	Content           map[string]any
	By, Rule          string
	OriginalResponder string   `toml:"original_responder"` // who gave the accept that a result rule changed
	Problem           string   // a part of one problem
	ApproverRuns      []string `toml:"approver_runs"` // the approvers, in order
	LimitedRules      []string `toml:"limited_rules"` // the rules whose limit is used
	HasCacheKey       bool     `toml:"has_cache_key"` // a person's accept would be remembered
	Record            []string
}

// namedForms has the schemas that a case can name.
//
//go:embed testdata/forms.json
var namedForms string

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.toml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".toml"), func(t *testing.T) {
			for _, c := range readCases(t, path) {
				t.Run(c.Name, func(t *testing.T) { compareOutcomes(t, decideCase(t, c), c.Expected) })
			}
		})
	}
}

func readCases(t *testing.T, path string) []testCase {
	t.Helper()
	var file struct{ Case []testCase }
	meta, err := toml.DecodeFile(path, &file)
	if err != nil {
		t.Fatal(err)
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		t.Fatalf("unknown keys: %v", unknown)
	}
	if len(file.Case) == 0 {
		t.Fatal("the file has no cases")
	}
	return file.Case
}

// compareOutcomes requires equal outcomes, except that expected.Problem may be a substring of actual.Problem.
func compareOutcomes(t *testing.T, actual, expected outcome) {
	t.Helper()
	if expected.Problem != "" && strings.Contains(actual.Problem, expected.Problem) {
		actual.Problem = expected.Problem
	}
	if formatOutcome(t, actual) != formatOutcome(t, expected) {
		t.Errorf("actual:\n%s\nexpected:\n%s", formatOutcome(t, actual), formatOutcome(t, expected))
	}
}

func formatOutcome(t *testing.T, o outcome) string {
	t.Helper()
	text, err := toml.Marshal(o)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
