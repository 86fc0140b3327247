package form_test

import (
	"encoding/json"
	"math/big"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"elicit-hook/internal/form"
)

// A testCase is one table in testdata: a form, and what must hold for it.
// Its values are whole contents if it has a Schema, and otherwise values of the field "f".
type testCase struct {
	Schema, Message string
	Field           string // the schema of "f", the form's only field
	Required        bool

	Valid              []any
	Normalized         [][2]any         // a value, and what Validate returns for it
	Invalid            map[string][]any // by a part of the error
	Revalidated        []any
	NotRevalidated     []any `toml:"not_revalidated"`
	LooseMatches       []any `toml:"loose_matches"`
	Options            []any
	NotLooseMatches    []any    `toml:"not_loose_matches"`
	NotOptions         []any    `toml:"not_options"`
	LabelDigests       [][2]any `toml:"label_digests"` // a value, and its HashLabels, which remembered answers have stored
	Defaults           form.Content
	Partial            []any // what ValidatePartial takes
	NotPartial         []any `toml:"not_partial"`
	NonEmpty           []string
	WithDefaults       [][2]form.Content `toml:"with_defaults"` // an answer, and what the server makes of it
	Sensitive          *[]string
	UnsupportedSchemas map[string][]string `toml:"unsupported_schemas"` // schemas, by a part of the error
	UnsupportedFields  map[string][]string `toml:"unsupported_fields"`  // schemas of "f", by the keyword that cannot be checked
}

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.toml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		var cases map[string]testCase
		meta, err := toml.DecodeFile(path, &cases)
		if err != nil {
			t.Fatal(err)
		}
		for _, key := range meta.Undecoded() {
			if len(key) == 2 {
				t.Errorf("%s: unknown key %s", path, key)
			}
		}
		for name, c := range cases {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				c.checkValidation(t)
				c.checkPredicates(t)
				c.checkDefaults(t)
				c.checkSchemas(t)
			})
		}
	}
}

func (c testCase) parseForm() *form.Form {
	schema := c.Schema
	switch {
	case c.Required:
		schema = `{"required":["f"],"properties":{"f":` + c.Field + `}}`
	case c.Field != "":
		schema = `{"properties":{"f":` + c.Field + `}}`
	}
	return form.Parse(schema, strings.ReplaceAll(c.Message, "<padding>", strings.Repeat(". ", 2100)))
}

func (c testCase) buildContent(value any) form.Content {
	if c.Field == "" {
		return value.(form.Content)
	}
	return form.Content{"f": toGoValue(value)}
}

// goValue reads dates, and the one-key tables that stand for values that TOML cannot write.
func toGoValue(value any) any {
	if timestamp, ok := value.(time.Time); ok {
		return form.Date{Time: timestamp, DateOnly: timestamp.Location().String() == "date-local"}
	}
	table, _ := value.(map[string]any)
	for kind, literal := range table {
		switch kind {
		case "null":
			return nil
		case "int":
			return int(literal.(int64))
		case "big":
			return big.NewInt(literal.(int64))
		case "json":
			return json.Number(literal.(string))
		case "byte":
			return string([]byte{byte(literal.(int64))})
		}
	}
	return value
}

func (c testCase) checkValidation(t *testing.T) {
	f := c.parseForm()
	for _, value := range c.Valid {
		c.Normalized = append(c.Normalized, [2]any{value, value})
	}
	for _, pair := range c.Normalized {
		actual, err := f.Validate(c.buildContent(pair[0]))
		if err != nil || !reflect.DeepEqual(actual, c.buildContent(pair[1])) {
			t.Errorf("Validate(%#v) = %#v, %v; expected %#v", pair[0], actual, err, pair[1])
		}
	}
	for expected, values := range c.Invalid {
		for _, value := range values {
			actual, err := f.Validate(c.buildContent(value))
			if actual != nil || err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("Validate(%#v) = %v, %v; expected the error %q", value, actual, err, expected)
			}
		}
	}
}

func (c testCase) checkPredicates(t *testing.T) {
	f := c.parseForm()
	checkPredicate(t, "MatchesLoosely", c.LooseMatches, c.NotLooseMatches, func(value any) bool { return f.MatchesLoosely(c.buildContent(value)) })
	checkPredicate(t, "ContainsOption", c.Options, c.NotOptions, func(value any) bool { return f.Field("f").ContainsOption(value) })
	checkPredicate(t, "Revalidate", c.Revalidated, c.NotRevalidated, func(value any) bool {
		actual, err := f.Revalidate(c.buildContent(value))
		return err == nil && actual != nil
	})
	checkPredicate(t, "ValidatePartial", c.Partial, c.NotPartial, func(value any) bool {
		actual, err := f.ValidatePartial(c.buildContent(value))
		return err == nil && len(actual) == len(c.buildContent(value))
	})
	for _, pair := range c.LabelDigests {
		if actual := f.HashLabels(c.buildContent(pair[0])); actual != pair[1] {
			t.Errorf("HashLabels(%v) = %s; expected %s", pair[0], actual, pair[1])
		}
	}
	if c.Sensitive == nil {
		return
	}
	sensitive := []string{}
	for _, field := range f.Fields {
		if field.Sensitive {
			sensitive = append(sensitive, field.Name)
		}
	}
	if !reflect.DeepEqual(sensitive, *c.Sensitive) || f.IsSensitive() != (len(sensitive) > 0) {
		t.Errorf("Sensitive = %v, for the fields %v; expected %v", f.IsSensitive(), sensitive, *c.Sensitive)
	}
}

func (c testCase) checkDefaults(t *testing.T) {
	f := c.parseForm()
	if c.Defaults != nil && !reflect.DeepEqual(f.CollectDefaults(), c.Defaults) {
		t.Errorf("Defaults = %v; expected %v", f.CollectDefaults(), c.Defaults)
	}
	if c.NonEmpty != nil && !reflect.DeepEqual(f.ListNonEmptyDefaults(), c.NonEmpty) {
		t.Errorf("ListNonEmptyDefaults = %v; expected %v", f.ListNonEmptyDefaults(), c.NonEmpty)
	}
	for _, pair := range c.WithDefaults {
		if actual := f.ApplyDefaults(pair[0]); !reflect.DeepEqual(actual, pair[1]) {
			t.Errorf("ApplyDefaults(%v) = %v; expected %v", pair[0], actual, pair[1])
		}
	}
}

func (c testCase) checkSchemas(t *testing.T) {
	for expected, schemas := range c.UnsupportedSchemas {
		for _, schema := range schemas {
			f := form.Parse(schema, "")
			_, err := f.Validate(nil)
			if f.IsSupported() || err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("%s gives %v; expected the error %q", schema, err, expected)
			}
		}
	}
	for keyword, fields := range c.UnsupportedFields {
		for _, field := range fields {
			_, err := testCase{Field: field}.parseForm().Validate(form.Content{"f": "a"})
			if err == nil || !strings.HasSuffix(err.Error(), `cannot be checked: "`+keyword+`"`) {
				t.Errorf("%s gives %v; expected %q to be unchecked", field, err, keyword)
			}
		}
	}
}

func checkPredicate(t *testing.T, name string, accepted, rejected []any, predicate func(any) bool) {
	for expected, values := range map[bool][]any{true: accepted, false: rejected} {
		for _, value := range values {
			if predicate(value) != expected {
				t.Errorf("%s(%#v) = %v", name, value, !expected)
			}
		}
	}
}
