package main

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
)

var releaseForm = &jsonschema.Schema{
	Type: "object",
	Properties: map[string]*jsonschema.Schema{
		"version": {Type: "string", Title: "Version"},
		"channel": {Type: "string", Title: "Channel", Enum: []any{"beta", "stable"}},
		"notify":  {Type: "boolean", Title: "Notify subscribers", Default: json.RawMessage("false")},
	},
	PropertyOrder: []string{"version", "channel", "notify"},
	Required:      []string{"version", "channel"},
}

var deleteForm = &jsonschema.Schema{
	Type: "object",
	Properties: map[string]*jsonschema.Schema{
		"confirm": {Type: "boolean", Title: "Yes, delete it"},
	},
	Required: []string{"confirm"},
}

var regionForm = &jsonschema.Schema{
	Type: "object",
	Properties: map[string]*jsonschema.Schema{
		"region": {Type: "string", Title: "Region", OneOf: []*jsonschema.Schema{
			newOption("eu-west", "Europe"),
			newOption("us-east", "North America"),
			newOption("ap-south", "Asia"),
		}},
	},
	Required: []string{"region"},
}

func newOption(value, title string) *jsonschema.Schema {
	return &jsonschema.Schema{Const: new(any(value)), Title: title}
}
