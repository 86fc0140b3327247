package rules

import (
	"encoding/json"
	"strings"

	"elicit-hook/internal/mcp"
)

// SchemaFileName is the name of the JSON Schema beside a rule file.
const SchemaFileName = "elicit-hook.schema.json"

// A jsonSchema is one object of a JSON Schema.
type jsonSchema map[string]any

// BuildSchema returns the JSON Schema of a rule file. It describes each key alone, and Parse also checks their combinations.
func BuildSchema() []byte {
	schema := fileKeys.describeTable()
	schema["$schema"] = "http://json-schema.org/draft-07/schema#" // the latest that TOML editors support
	schema["title"] = "elicit-hook rule file"
	encoded, _ := json.MarshalIndent(schema, "", "  ") // it has only text, numbers and booleans
	return append(encoded, '\n')
}

func (keys tableKeys[T]) describeTable(requiredKeys ...string) jsonSchema {
	properties := map[string]jsonSchema{}
	for _, key := range keys {
		properties[key.name] = key.describeValue()
		properties[key.name]["description"] = key.description
	}
	schema := jsonSchema{"type": "object", "properties": properties, "additionalProperties": false}
	if requiredKeys != nil {
		schema["required"] = requiredKeys
	}
	return schema
}

func describeRules() jsonSchema {
	var keys tableKeys[Rule]
	for _, key := range ruleKeys {
		keys = append(keys, key.tableKey)
	}
	return describeArray(keys.describeTable("action"))
}

func describeNotifications() jsonSchema { return describeArray(notifyKeys.describeTable("command")) }
func describeSettings() jsonSchema      { return settingsKeys.describeTable() }
func describeLimit() jsonSchema         { return limitKeys.describeTable(limitKeys.listNames()...) }
func describeForm() jsonSchema          { return formKeys.describeTable() }
func describeFormFields() jsonSchema    { return describeMap(formFieldKeys.describeTable()) }
func describeContent() jsonSchema       { return describeMap(describeFieldValue()) }
func describeCompute() jsonSchema       { return describeMap(describeText()) }

func describeText() jsonSchema       { return jsonSchema{"type": "string"} }
func describeBoolean() jsonSchema    { return jsonSchema{"type": "boolean"} }
func describeCount() jsonSchema      { return jsonSchema{"type": "integer", "minimum": 1} }
func describeJSONObject() jsonSchema { return jsonSchema{"type": "string", "pattern": `^\s*\{`} }
func describeList() jsonSchema       { return describeArray(describeText()) }
func describeTexts() jsonSchema      { return describeAnyOf(describeText(), describeList()) }
func describeNames() jsonSchema {
	return describeOneOrMore(jsonSchema{"type": "string", "minLength": 1})
}
func describeCommand() jsonSchema { return describeOneOrMore(describeText()) }
func describeTools() jsonSchema   { return describeAnyOf(describeNames(), jsonSchema{"const": false}) }
func describeArguments() jsonSchema {
	return describeAnyOf(jsonSchema{"type": "object"}, describeJSONObject())
}

func describeAction() jsonSchema        { return describeEnum(actionWords) }
func describeFailureAction() jsonSchema { return describeEnum(failureActionWords) }
func describeNotices() jsonSchema       { return describeEnum(noticesWords) }
func describeStages() jsonSchema        { return describeOneOrMore(describeEnum(stageWords)) }
func describeModes() jsonSchema         { return describeOneOrMore(describeEnum(modeWords)) }
func describeSources() jsonSchema       { return describeOneOrMore(describeEnum(mcp.Sources)) }

// describeTime has the formats because JSON has no dates, and editors differ in how they present TOML's.
func describeTime() jsonSchema {
	return describeAnyOf(jsonSchema{"type": "string", "format": "date"}, jsonSchema{"type": "string", "format": "date-time"}, describeText())
}

func describeFieldValue() jsonSchema { return jsonSchema{"not": jsonSchema{"type": "object"}} }

// describeEnum lists words for completion, and like the parser also takes them in any letter case.
func describeEnum(words []string) jsonSchema {
	var alternatives []string
	for _, word := range words {
		var pattern strings.Builder
		for _, letter := range strings.Split(word, "") {
			pattern.WriteString("[" + letter + strings.ToUpper(letter) + "]")
		}
		alternatives = append(alternatives, pattern.String())
	}
	pattern := `^\s*(` + strings.Join(alternatives, "|") + `)\s*$`
	return describeAnyOf(jsonSchema{"type": "string", "enum": words}, jsonSchema{"type": "string", "pattern": pattern})
}

func describeAnyOf(schemas ...jsonSchema) jsonSchema { return jsonSchema{"anyOf": schemas} }
func describeArray(item jsonSchema) jsonSchema       { return jsonSchema{"type": "array", "items": item} }

func describeMap(value jsonSchema) jsonSchema {
	return jsonSchema{"type": "object", "additionalProperties": value}
}

func describeOneOrMore(item jsonSchema) jsonSchema {
	return describeAnyOf(item, jsonSchema{"type": "array", "items": item, "minItems": 1})
}
