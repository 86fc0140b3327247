package property

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A fieldKind is a field type, with its optional keywords and with values near the boundary of validity.
type fieldKind struct {
	base     string
	keywords []string
	values   []string // valid as both TOML and jq
}

var (
	options       = []string{`"a"`, `"b"`, `"A"`, `"Same"`, `"c"`, `""`}
	lists         = []string{`[]`, `["a"]`, `["a", "b"]`, `["a", "a"]`, `["A", "a"]`, `["A"]`, `["c"]`, `[1]`}
	titledOptions = `[{"const":"a","title":"A"},{"const":"b","title":"Same"},{"const":"c","title":"Same"}]`
	numbers       = []string{`0`, `1`, `2.5`, `3.0`, `-1`, `10`, `11`, `9007199254740993`, `1e300`, `"1"`}
	bounds        = []string{`"minimum":1`, `"maximum":10`, `"multipleOf":2`, `"exclusiveMinimum":1`, `"enum":[1,3]`}
	fieldKinds    = []fieldKind{
		{`"type":"string"`, []string{`"minLength":2`, `"maxLength":3`, `"pattern":"^a"`, `"const":"ab"`}, []string{`""`, `" "`, `"ab"`, `"abcd"`, `"é😀"`, `2.4`}},
		{`"type":"string","format":"email"`, nil, []string{`"a@example.com"`, `"a..b@example.com"`, `"a@b"`, `"A <a@example.com>"`, `"a@-x.com"`}},
		{`"type":"string","format":"uri"`, nil, []string{`"https://example.com/a?b#c"`, `"urn:x"`, `"/a"`, `"http://a b"`, `"http://[::1]:80/"`, `"http://a:b:c/"`}},
		{`"type":"string","format":"date"`, nil, []string{`"2028-02-29"`, `"2027-02-29"`, `"2027-1-2"`, `"2027-01-02T00:00:00Z"`}},
		{`"type":"string","format":"date-time"`, nil, []string{`"2027-01-02T03:04:05.6+01:00"`, `"2027-01-02T3:04:05Z"`, `"2027-01-02T03:04:05,6Z"`, `"2027-01-02T03:04:05+24:00"`}},
		{`"type":"number"`, bounds, numbers},
		{`"type":"integer"`, bounds, numbers},
		{`"type":"boolean"`, []string{`"const":true`}, []string{`true`, `false`, `"true"`, `1`}},
		{`"type":"string","enum":["a","b"]`, []string{`"enumNames":["A","Same"]`, `"minLength":2`}, options},
		{`"type":"string","oneOf":` + titledOptions, []string{`"enum":["a"]`}, options},
		{`"type":"array","items":{"type":"string","enum":["a","b"]}`, []string{`"minItems":1`, `"maxItems":1`, `"uniqueItems":true`}, lists},
		{`"type":"array","items":{"anyOf":` + titledOptions + `}`, []string{`"minItems":2`, `"uniqueItems":true`}, lists},
	}
)

func drawFormAndRule(t *rapid.T) (schema, rule string) {
	var properties, required []string
	rule = fmt.Sprintf("[[rule]]\nserver = 's'\nmessage = 'm'\naction = 'accept'\ndefaults = %v\n", rapid.Bool().Draw(t, "defaults"))
	for i := range rapid.IntRange(1, 3).Draw(t, "fields") {
		k := rapid.SampledFrom(fieldKinds).Draw(t, "kind")
		parts := []string{k.base}
		for _, keyword := range append([]string{`"default":` + drawOneOf(t, "default", k.values...)}, k.keywords...) {
			if rapid.IntRange(0, 3).Draw(t, keyword) == 3 {
				parts = append(parts, keyword)
			}
		}
		properties = append(properties, fmt.Sprintf(`"f%d":{%s}`, i, strings.Join(parts, ",")))
		if rapid.Bool().Draw(t, "required") {
			required = append(required, fmt.Sprintf(`"f%d"`, i))
		}
		switch value := drawOneOf(t, "value", k.values...); drawOneOf(t, "how", "content", "compute", "odd", "absent") {
		case "content":
			rule += fmt.Sprintf("content.f%d = %s\n", i, value)
		case "compute":
			rule += fmt.Sprintf("compute.f%d = '%s'\n", i, value)
		case "odd":
			rule += fmt.Sprintf(drawOneOf(t, "odd", "compute.f%d = 'null'", "compute.f%d = 'empty'", "compute.f%d = '{}'", "compute.f%d = 'nan'",
				"content.f%d = inf", "content.f%d = 2027-01-02", "content.f%d = 2027-01-02T03:04:05", "content.extra%d = 1")+"\n", i)
		}
	}
	return fmt.Sprintf(`{"type":"object","additionalProperties":false,"properties":{%s},"required":[%s]}`,
		strings.Join(properties, ","), strings.Join(required, ",")), rule
}

func TestSentContentPassesAnIndependentValidator(t *testing.T) {
	acceptCount := 0
	rapid.Check(t, func(t *rapid.T) {
		schema, rule := drawFormAndRule(t)
		p := &policy.Policy{RuleFiles: []*policy.RuleFile{parseRuleFile(policy.ScopeUser, rule)}}
		if p.RuleFiles[0].ParseError != nil {
			t.Fatal(p.RuleFiles[0].ParseError)
		}
		request := rules.NewRequest(rules.Request{Server: "s", Message: "m", Mode: mcp.FormMode, Schema: schema})
		output, err := claudecode.FormatDecision(claudecode.Elicitation, p.Decide(context.Background(), newEnvironment(), rules.NewSubjects(request, nil)))
		if err != nil {
			t.Fatal(err)
		}
		if output == "" {
			return
		}
		acceptCount++
		var answer struct {
			HookSpecificOutput struct{ Content json.RawMessage }
		}
		if err := json.Unmarshal([]byte(output), &answer); err != nil {
			t.Fatal(err)
		}
		if err := validateContent(schema, string(answer.HookSpecificOutput.Content)); err != nil {
			t.Fatalf("%s\n%s\nsent %s%v", schema, rule, output, err)
		}
	})
	requireCoverage(t, "an accept", acceptCount)
}

func validateContent(schema, content string) error {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("form", document); err != nil {
		return err
	}
	compiled, err := compiler.Compile("form")
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(content))
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}
