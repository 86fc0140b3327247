package redact_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/rules"
)

// A testCase is one table in testdata. In those files, <token> stands for a credential,
// and <3*text> for three copies of the text, with each <n> in it counting from 0.
type testCase struct {
	Rules, Server, Message, URL string
	Forms                       []string     // the properties of each request's form; by default, one text field "note"
	IsUnknown                   bool         `toml:"unknown"` // the request is not known
	Calls                       []string     // the input of each open call
	Typed                       form.Content // a person's accept, which makes the case a result
	Reply                       reply
	Replies                     []reply // instead of Reply: one for each time that an approver is run
	NoKey                       bool    `toml:"no_key"` // the key cannot be loaded, and BuildRecord must return the error

	Expected map[string]string // the text at each gjson path of the record, or "" for nothing
	Absent   []string          // texts that are nowhere in the record
}

// reply is what an approver answers.
type reply struct {
	Action           mcp.Action
	Content          form.Content
	Reason, Approver string
}

var (
	token    = "ghp_" + strings.Repeat("a1B2c3", 6)
	errNoKey = errors.New("no key")
)

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.toml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		requireNoError(t, err)
		var cases map[string]testCase
		meta, err := toml.Decode(expandPlaceholders(string(data)), &cases)
		requireNoError(t, err)
		if unknown := meta.Undecoded(); len(unknown) > 0 {
			t.Errorf("%s: unknown keys %v", path, unknown)
		}
		for name, c := range cases {
			t.Run(filepath.Base(path)+"/"+name, c.checkRecord)
		}
	}
}

func (c testCase) checkRecord(t *testing.T) {
	subjects, decision := runDecision(t, c)
	record, err := redact.BuildRecord(subjects, decision, &secret.ValueSet{}, c.loadKey)
	if c.NoKey {
		if !errors.Is(err, errNoKey) {
			t.Errorf("got the error %v; expected %v", err, errNoKey)
		}
		return
	}
	requireNoError(t, err)
	line, err := json.Marshal(record)
	requireNoError(t, err)
	if len(line) > audit.MaxLineBytes {
		t.Errorf("the record has %d bytes, too many to be written", len(line))
	}
	for path, expected := range c.Expected {
		if actual := gjson.GetBytes(line, path).String(); actual != expected {
			t.Errorf("%s = %q; expected %q", path, actual, expected)
		}
	}
	for _, private := range append(c.Absent, token[:10]) {
		if strings.Contains(string(line), private) {
			t.Errorf("%q is in the record: %s", private, line)
		}
	}
}

func (c testCase) loadKey() ([]byte, error) {
	if c.NoKey {
		return nil, errNoKey
	}
	return []byte("key"), nil
}

func (c testCase) buildRequests() []*rules.Request {
	question := rules.Request{Server: cmp.Or(c.Server, "desk"), Mode: mcp.FormMode, Message: c.Message, URL: c.URL, IsUnknown: c.IsUnknown}
	if c.URL != "" {
		question.Mode = mcp.URLMode
	}
	if c.Forms == nil {
		c.Forms = []string{`"note":{"type":"string"}`}
	}
	var requests []*rules.Request
	for _, properties := range c.Forms {
		question.Schema = `{"properties":{` + properties + `}}`
		requests = append(requests, rules.NewRequest(question))
	}
	return requests
}

func (c testCase) buildCalls() []*mcp.Call {
	var calls []*mcp.Call
	for _, input := range c.Calls {
		calls = append(calls, mcp.NewCall("desk", "run", input))
	}
	return calls
}

func expandPlaceholders(source string) string {
	source = strings.ReplaceAll(source, "<token>", token)
	repeat := regexp.MustCompile(`<(\d+)\*((?:[^<>]|<n>)*)>`)
	for repeat.MatchString(source) {
		source = repeat.ReplaceAllStringFunc(source, func(match string) string {
			parts := repeat.FindStringSubmatch(match)
			count, _ := strconv.Atoi(parts[1]) // the pattern allows only digits
			var copies strings.Builder
			for n := range count {
				copies.WriteString(strings.ReplaceAll(parts[2], "<n>", strconv.Itoa(n)))
			}
			return copies.String()
		})
	}
	return source
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
