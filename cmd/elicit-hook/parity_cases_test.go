//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"
)

// A parityCase is a case of policy/testdata, whose keys policy/cases_test.go describes. A recipe's case is converted to one.
type parityCase struct {
	Name                   string
	Managed, Project, User string
	Untrusted, LastGood    bool
	CommandsDisabled       bool `toml:"commands_disabled"`

	parityRequest
	Call         string
	ReadOnly     map[string]bool `toml:"read_only"`
	Answer       *parityAnswer
	Candidates   []parityRequest
	PinnedFields map[string]any `toml:"pinned_fields"`

	Approvers    map[string]parityAnswer
	CachedAnswer *struct {
		parityRequest
		Content map[string]any
	} `toml:"cached_answer"`
	UsageCounts  map[string]int `toml:"usage_counts"`
	AuditFailure bool           `toml:"audit_failure"`
	Env          map[string]string

	Expected parityAnswer
}

type parityRequest struct {
	Server, Message, Mode, URL, Form string
	IsUnknown                        bool `toml:"is_unknown"`
	Calls                            []string
	// schema is the JSON that Form names or contains.
	schema string
}

type parityAnswer struct {
	Action  string         `json:"action"`
	Content map[string]any `json:"content,omitempty"`
}

// A recipeCase is a case of `elicit-hook test`.
type recipeCase struct {
	Name, On, Server, Message, URL string
	Form, Answer                   map[string]any
	Required                       []string
	Tool                           any // a table, or a list of them
	Env                            map[string]string
	Expect                         parityAnswer
}

func loadPolicyCases(t *testing.T) (cases []parityCase) {
	namedForms := readTestFile(t, filepath.Join(repositoryRoot, "policy/testdata/forms.json"))
	applyDefaults := func(r *parityRequest) {
		r.Server = cmp.Or(r.Server, "s")
		r.Message = cmp.Or(r.Message, "Deploy?")
		r.schema = cmp.Or(gjson.Get(namedForms, gjson.Escape(cmp.Or(r.Form, "deploy"))).Raw, r.Form)
	}
	for _, path := range globTables(t, "policy/testdata/*.toml") {
		for _, c := range decodeCases[parityCase](t, path) {
			c.Name = strings.TrimSuffix(filepath.Base(path), ".toml") + "/" + c.Name
			applyDefaults(&c.parityRequest)
			if c.CachedAnswer != nil {
				applyDefaults(&c.CachedAnswer.parityRequest)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func loadRecipeCases(t *testing.T) (cases []parityCase) {
	for _, path := range append(globTables(t, "examples/*/cases.toml"), globTables(t, "examples/recipes/*/cases.toml")...) {
		dir := filepath.Dir(path)
		ruleText := readTestFile(t, filepath.Join(dir, "rules.toml"))
		for _, recipe := range decodeCases[recipeCase](t, path) {
			c := parityCase{Name: filepath.Base(dir) + "/" + recipe.Name, User: ruleText, Env: recipe.Env, Expected: recipe.Expect}
			c.parityRequest = recipe.buildRequest(t)
			if recipe.On == "call" {
				c.Call = c.Calls[0]
				c.Calls = nil
			}
			if recipe.Answer != nil {
				c.Answer = &parityAnswer{"accept", recipe.Answer}
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func (c recipeCase) buildRequest(t *testing.T) parityRequest {
	schema := map[string]any{"type": "object", "properties": map[string]any{}}
	if c.Form != nil {
		schema["properties"] = c.Form
	}
	if c.Required != nil {
		schema["required"] = c.Required
	}
	request := parityRequest{Server: c.Server, Message: c.Message, URL: c.URL, schema: encodeTestJSON(t, schema)}
	for _, tool := range gjson.Parse(encodeTestJSON(t, c.Tool)).Array() {
		request.Calls = append(request.Calls, tool.Get("name").Str+" "+tool.Get("input").Raw)
	}
	return request
}

// splitCall returns the tool and the JSON arguments of a call as the tables write it.
func splitCall(call string) (tool string, input json.RawMessage) {
	tool, arguments, _ := strings.Cut(call, " ")
	return tool, json.RawMessage(cmp.Or(arguments, "{}"))
}

func globTables(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(repositoryRoot, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

func decodeCases[T any](t *testing.T, path string) []T {
	var file struct{ Case []T }
	_, err := toml.DecodeFile(path, &file)
	requireNoTestError(t, err)
	return file.Case
}

func readTestFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	requireNoTestError(t, err)
	return string(content)
}

func encodeTestJSON(t *testing.T, value any) string {
	encoded, err := json.Marshal(value)
	requireNoTestError(t, err)
	return string(encoded)
}

func requireNoTestError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
