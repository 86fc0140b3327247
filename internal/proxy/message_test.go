package proxy

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// lenientMessage is a message as encoding/json reads it: keys match in any letter case, and the last duplicate wins.
type lenientMessage struct {
	Method        *string
	Params        json.RawMessage
	Result, Error json.RawMessage
}

// FuzzParseLine checks that a message with no error means the same to a lenient parser, and that any message's id is JSON.
func FuzzParseLine(f *testing.F) {
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"deploy","arguments":{"target":"staging"}}}`,
		`{"id":"a","method":"tools\/call","params":{"name":"a","inputResponses":{"k":{"action":"accept"}},"requestState":"s"}}`,
		`{"id":1e0,"result":{"action":"accept","content":{"text":"\ud800"}}}`,
		`{"id":1,"method":"ping","result":{"action":"accept"}}`,
		`{"id":1,"method":"ping","Method":"tools/call"}`,
		`{"id":1,"method":"ping","m\u0065thod":"tools/call"}`,
		`{"id":1,"method":["tools/call"]}`,
		`{"id":1,"method":"tools/call","params":{"name":"a","argumentſ":{}}}`,
		"{\"id\":1,\"method\":\"ping\",\"params\":\r{\"method\":\"tools/call\"}\r}",
		"\ufeff [{\"id\":1,\"method\":\"ping\"}, [], 7]\r",
		`{"id":"\x","method":"ping"} {}`,
		`{"id":01`,
		`[]`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, m := range parseLine(line) {
			if m.id != "" && !json.Valid([]byte(formatError(m.id, invalidRequestCode, line))) {
				t.Fatalf("the error response to the id %q is not JSON", m.id)
			}
			if m.err == nil {
				compareWithLenientParser(t, m)
			}
		}
	})
}

func compareWithLenientParser(t *testing.T, m *message) {
	var lenient lenientMessage
	if err := json.Unmarshal([]byte(m.raw), &lenient); err != nil || strings.Contains(m.raw, "\r") {
		t.Fatalf("expected an error for %q, like %v", m.raw, err)
	}
	for _, method := range []string{callMethod, elicitMethod, cancelMethod} {
		if (lenient.Method != nil && *lenient.Method == method) != (m.method == method) {
			t.Fatalf("the parsers disagree on the method of %q", m.raw)
		}
	}
	if m.method != "" && lenient.Result != nil {
		t.Fatalf("%q is both a request and a response", m.raw)
	}
	var params struct{ Name, Arguments, InputResponses, RequestState json.RawMessage }
	if gjson.ParseBytes(lenient.Params).IsObject() && json.Unmarshal(lenient.Params, &params) != nil {
		t.Fatalf("the params of %q cannot be decoded", m.raw)
	}
	for path, expected := range map[string]json.RawMessage{
		"result":                lenient.Result,
		"error":                 lenient.Error,
		"params.name":           params.Name,
		"params.arguments":      params.Arguments,
		"params.inputResponses": params.InputResponses,
		"params.requestState":   params.RequestState,
	} {
		if actual := m.get(path).Raw; actual != string(expected) {
			t.Fatalf("%s of %q: expected %q, got %q", path, m.raw, expected, actual)
		}
	}
	if m.id == "" {
		return
	}
	edited := parseMessage(setMember(m.raw, "id", `"new"`))
	if edited.err != nil || edited.id != `"new"` || edited.get("params").Raw != m.get("params").Raw {
		t.Fatalf("a new id changes %q to %q", m.raw, edited.raw)
	}
}
