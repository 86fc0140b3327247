package property

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// specialText generates text from fragments that are special in TOML, jq, JSON, a glob or a terminal.
var specialText = rapid.Custom(func(t *rapid.T) string {
	fragment := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"a", "A", "*", `"`, "'", `'''`, `\`, `\b`, `\(1)`, "\b", "\f", "\n", "\r", "\t", "\x00", "\x1b", "\u00a0", "\u200b", "\u202e",
		"e\u0301", "é", " ", ",", "#", "\n[[rule]]\n", `C:`, "new.exe", "$ENV", ".tool", "😀", "\ufeff",
	}))
	return strings.Join(rapid.SliceOfN(fragment, 1, 4).Draw(t, "pieces"), "")
})

// homeDir is the home directory of every request.
const homeDir = "/home/u*"

// A formRequest holds every attribute that a saved answer matches on.
type formRequest struct {
	repository, server, message string
	fields                      map[string]any // their schemas
	tool                        string         // empty for no call
	arguments                   map[string]any
}

func (q formRequest) toLastExchange() *store.LastExchange {
	schema, _ := json.Marshal(map[string]any{"type": "object", "properties": q.fields})
	request := rules.NewRequest(rules.Request{
		HomeDir: homeDir, Repository: q.repository, Server: q.server, Mode: mcp.FormMode, Message: q.message, Schema: string(schema),
	})
	lastExchange := &store.LastExchange{Request: *request, By: policy.ByPerson}
	if q.tool != "" {
		input, _ := json.Marshal(q.arguments)
		lastExchange.Calls = []*mcp.Call{mcp.NewCall(q.server, q.tool, string(input))}
	}
	return lastExchange
}

func drawJSON(t *rapid.T, depth int) any {
	kind := rapid.IntRange(0, 5).Draw(t, "kind")
	switch {
	case kind == 0:
		return drawOneOf[any](t, "constant", nil, true, false, json.Number("12345678901234567890123"), 1.5, 1e300)
	case kind == 1 && depth > 0:
		return []any{drawJSON(t, depth-1)}
	case kind == 2 && depth > 0:
		return map[string]any{specialText.Draw(t, "key"): drawJSON(t, depth-1)}
	}
	return specialText.Draw(t, "text")
}

// drawField returns a field's schema, and a value that the dialog could give it.
func drawField(t *rapid.T) (schema map[string]any, value any) {
	options := rapid.SliceOfNDistinct(specialText, 2, 2, rapid.ID).Draw(t, "options")
	labels := []string{drawOneOf(t, "label", options[1], "label", ""), drawOneOf(t, "label", options[0], "label", "other")}
	switch drawOneOf(t, "type", "text", "number", "box", "select", "multi-select") {
	case "text":
		return map[string]any{"type": "string"}, specialText.Draw(t, "typed")
	case "number":
		return map[string]any{"type": "number"}, drawOneOf(t, "number", 0, -3, 2.5, 1e-7, 1e21, 9007199254740991.0)
	case "box":
		return map[string]any{"type": "boolean", "default": true}, rapid.Bool().Draw(t, "ticked")
	case "select":
		return map[string]any{"type": "string", "enum": options, "enumNames": labels}, options[0]
	}
	return map[string]any{"type": "array", "items": map[string]any{"enum": options, "enumNames": labels}}, []any{options[1], options[0]}
}

func drawAnsweredForm(t *rapid.T) (formRequest, form.Content) {
	parentDir := drawOneOf(t, "parent directory", "/", "/~", homeDir, homeDir+"/", homeDir+"/~/")
	q := formRequest{
		repository: path.Clean(parentDir + specialText.Draw(t, "repository")), server: "s" + specialText.Draw(t, "server"), message: specialText.Draw(t, "message"),
		fields: map[string]any{}, tool: drawOneOf(t, "tool", "", "run", "Run_it", "run*"), arguments: map[string]any{},
	}
	content := form.Content{}
	for _, name := range rapid.SliceOfNDistinct(specialText, 0, 3, rapid.ID).Draw(t, "fields") {
		schema, value := drawField(t)
		for _, key := range []string{"title", "description"} {
			if rapid.Bool().Draw(t, "has "+key) {
				schema[key] = specialText.Draw(t, key)
			}
		}
		q.fields[name] = schema
		content[name] = value
	}
	for _, name := range rapid.SliceOfN(specialText, 0, 2).Draw(t, "arguments") {
		q.arguments[name] = drawJSON(t, 2)
	}
	return q, content
}

// drawAlteration returns a small variation of s, such as another letter case or an added zero-width character.
func drawAlteration(t *rapid.T, s string) string {
	return drawOneOf(t, "alteration", strings.ToUpper(s), strings.ToLower(s), s+"x", s+"\u200b", s+" ", strings.ReplaceAll(s, "*", "x"),
		strings.ReplaceAll(s, "\u00a0", " "), strings.ReplaceAll(s, "e\u0301", "é"))
}

// drawDifferentQuestion returns a question that differs in one part, or false if the change made no difference.
func drawDifferentQuestion(t *rapid.T, q formRequest) (formRequest, bool) {
	other := q
	switch drawOneOf(t, "part", "repository", "server", "message", "fields", "attribute", "tool", "arguments") {
	case "repository":
		other.repository = drawOneOf(t, "other repository", drawAlteration(t, q.repository), q.repository+"/sub", path.Dir(q.repository))
	case "server":
		other.server = drawAlteration(t, q.server)
	case "message":
		other.message = drawAlteration(t, q.message)
		return other, other.toLastExchange().Request.Message != q.toLastExchange().Request.Message
	case "fields":
		other.fields = maps.Clone(q.fields)
		name := drawOneOf(t, "field", append(slices.Sorted(maps.Keys(q.fields)), "new")...)
		delete(other.fields, name)
		other.fields[drawAlteration(t, name)] = map[string]any{"type": "string"}
		return other, !slices.Equal(slices.Sorted(maps.Keys(other.fields)), slices.Sorted(maps.Keys(q.fields)))
	case "attribute":
		if len(q.fields) == 0 {
			return q, false
		}
		name := drawOneOf(t, "field", slices.Sorted(maps.Keys(q.fields))...)
		key := drawOneOf(t, "attribute", "title", "description")
		schema := maps.Clone(q.fields[name].(map[string]any))
		before, _ := schema[key].(string)
		schema[key] = drawOneOf(t, "new text", "", drawAlteration(t, before))
		other.fields = maps.Clone(q.fields)
		other.fields[name] = schema
		return other, schema[key] != before
	case "tool":
		other.tool = drawOneOf(t, "other tool", "", "run", "RUN", "run_it", "runx")
	case "arguments":
		other.arguments = maps.Clone(q.arguments)
		other.arguments[drawOneOf(t, "argument", append(slices.Sorted(maps.Keys(q.arguments)), "new")...)] = drawJSON(t, 1)
		return other, q.tool != "" && other.toLastExchange().Calls[0].Identity() != q.toLastExchange().Calls[0].Identity()
	}
	return other, !reflect.DeepEqual(other, q)
}

// checkSavedAnswer saves an answer, and evaluates the same question and different ones against the rendered file.
func checkSavedAnswer(t *rapid.T, missingFile string) (differingCount int) {
	q, content := drawAnsweredForm(t)
	lastExchange := q.toLastExchange()
	lastExchange.Action = drawOneOf(t, "action", mcp.Accept, mcp.Accept, mcp.Decline)
	if lastExchange.Action == mcp.Accept {
		lastExchange.Content = content
	}
	answer, err := answers.NewAnswer(lastExchange, answers.Options{})
	if err != nil {
		t.Fatalf("not saved: %v", err)
	}
	file, err := answers.ReadFile(missingFile)
	if err != nil {
		t.Fatal(err)
	}
	file.PutAnswer(answer, "session", time.Now())
	data, err := file.Render()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Count(string(data), "\n[[rule]]\n") != 1 {
		t.Fatalf("text has become a rule:\n%s", data)
	}
	p := &policy.Policy{RuleFiles: []*policy.RuleFile{parseRuleFile(policy.ScopeUser, string(data))}}
	if parseErr := p.RuleFiles[0].ParseError; parseErr != nil {
		t.Fatalf("%v in\n%s", parseErr, data)
	}
	decide := func(q formRequest) policy.Answer {
		exchange := q.toLastExchange()
		return p.Decide(context.Background(), newEnvironment(), rules.NewSubjects(&exchange.Request, exchange.Calls)).Answer
	}
	if when := p.RuleFiles[0].File.Rules()[0].When(); when != nil && !strings.Contains(when.Source, "*") {
		t.Fatalf("a rule with no star in a name uses jq:\n%s", data)
	}
	if actual := decide(q); actual.Action != lastExchange.Action || lastExchange.Action == mcp.Accept && !reflect.DeepEqual(actual.Content, content) {
		t.Fatalf("the same question got %s %v from\n%s", actual.Action, actual.Content, data)
	}
	for range 6 {
		other, differs := drawDifferentQuestion(t, q)
		if !differs {
			continue
		}
		differingCount++
		if actual := decide(other); actual.Action != mcp.Ask {
			t.Fatalf("%#v got %s from\n%s", other, actual.Action, data)
		}
	}
	return differingCount
}

func TestASavedAnswerAnswersItsQuestionAndNoOther(t *testing.T) {
	missingFile := filepath.Join(t.TempDir(), "always.toml")
	differingCount := 0
	rapid.Check(t, func(t *rapid.T) { differingCount += checkSavedAnswer(t, missingFile) })
	requireCoverage(t, "a question that differs", differingCount)
}

func FuzzSavedAnswer(f *testing.F) {
	missingFile := filepath.Join(f.TempDir(), "always.toml")
	f.Add(slices.Repeat([]byte("any bytes do, as they only steer the drawing"), 100))
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) { checkSavedAnswer(t, missingFile) }))
}
