package fuzz

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"elicit-hook/internal/form"
)

func FuzzForm(f *testing.F) {
	for _, seed := range [][2]string{
		{`{"type":"string","minLength":1,"maxLength":3}`, `"é😀"`},
		{`{"type":"string","format":"email"}`, `"a.b+c@example.com"`},
		{`{"type":"string","format":"uri"}`, `"https://u@example.com:1/a%20?q#f"`},
		{`{"type":"string","format":"uri"}`, `"x://[2001:db8::1]/"`},
		{`{"type":"string","format":"date"}`, `"2028-02-29"`},
		{`{"type":"string","format":"date-time"}`, `"2027-01-02T23:59:59.5+01:00"`},
		{`{"type":"string","enum":["a","b"],"enumNames":["b","B"],"default":"a"}`, `"B"`},
		{`{"type":"string","oneOf":[{"const":"a","title":"A"},{"const":"b"}]}`, `"A"`},
		{`{"type":"integer","minimum":-1,"maximum":9007199254740991}`, `1e3`},
		{`{"type":"number","minimum":0.1,"maximum":2.5}`, `0.1`},
		{`{"type":"boolean","default":true}`, `false`},
		{`{"type":"array","minItems":1,"maxItems":2,"uniqueItems":true,"items":{"anyOf":[{"const":"a","title":"A"},{"const":"b"}]}}`, `["A","b"]`},
	} {
		f.Add(`{"type":"object","additionalProperties":false,"required":["v"],"properties":{"v":`+seed[0]+`}}`, `{"v":`+seed[1]+`}`)
	}

	f.Fuzz(func(t *testing.T, schemaSource, contentSource string) {
		var schema map[string]any
		var content form.Content
		if json.Unmarshal([]byte(schemaSource), &schema) != nil || json.Unmarshal([]byte(contentSource), &content) != nil {
			return
		}
		// Claude Code decodes a schema and encodes it again, so no key arrives twice and every number is a double.
		normalizedSchema, err := json.Marshal(schema)
		requireNoError(t, err)
		parsedForm := form.Parse(string(normalizedSchema), "")
		for _, candidate := range []form.Content{content, parsedForm.CollectDefaults()} {
			if validated, err := parsedForm.Validate(candidate); err == nil {
				checkIdempotent(t, parsedForm, candidate, validated)
				checkWithOracle(t, normalizedSchema, validated)
			}
		}
	})
}

func checkIdempotent(t *testing.T, parsedForm *form.Form, candidate, validated form.Content) {
	if !slices.Equal(slices.Sorted(maps.Keys(candidate)), slices.Sorted(maps.Keys(validated))) {
		t.Fatalf("validating %v changed its fields: %v", candidate, validated)
	}
	if repeated, err := parsedForm.Validate(validated); err != nil || !reflect.DeepEqual(repeated, validated) {
		t.Fatalf("validating %v again gave %v, %v", validated, repeated, err)
	}
	if !parsedForm.MatchesLoosely(validated) {
		t.Fatalf("%v is valid, but would not be correlated with its form", validated)
	}
}

// checkWithOracle validates the content with an independent implementation. It ignores an invalid schema.
func checkWithOracle(t *testing.T, schema []byte, validated form.Content) {
	const name = "urn:example:form"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	requireNoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // so that "$schema" opens nothing
	requireNoError(t, compiler.AddResource(name, document))
	oracle, err := compiler.Compile(name)
	if err != nil {
		return
	}
	if err := oracle.Validate(validated); err != nil {
		t.Fatalf("%v was let through for %s: %v", validated, schema, err)
	}
}
