package main

import (
	"encoding/json"
	"regexp"
	"strings"

	"elicit-hook/internal/secret"
	"elicit-hook/internal/tomlfile"
)

// maskCredentials returns the source of a rule file without its credentials.
func maskCredentials(source string) string {
	return collectCredentials(source).Mask(source, secret.DetectAll)
}

// collectCredentials returns the credentials in the source of a rule file. It searches the text, which
// includes comments, and the decoded values, where a key or a command's option marks a credential.
func collectCredentials(source string) *secret.ValueSet {
	secrets := &secret.ValueSet{}
	// Each line is also decoded alone, so that a broken file and a line that is commented out are covered.
	fragments := []string{source}
	for line := range strings.Lines(source) {
		fragments = append(fragments, strings.TrimLeft(line, "# \t"))
	}
	for _, fragment := range fragments {
		if document, parseErr := tomlfile.Decode("", []byte(fragment)); parseErr == nil {
			secrets.Add(findCredentials(document.Root)...)
		}
	}
	// This covers a comparison in jq, and a line that does not decode.
	assignment := regexp.MustCompile(`([\w-]+)[\\"'\]]*\s*[!=]?=\s*\\?["']`)
	for _, match := range assignment.FindAllStringSubmatchIndex(source, -1) {
		name := source[match[2]:match[3]]
		value := source[match[1]:]
		if end := strings.IndexAny(value, "\"'\\\n"); end >= 0 {
			value = value[:end]
		}
		if secret.IsCredentialName(name) && !isJQReference(value) {
			secrets.Add(value)
		}
	}
	return secrets
}

// isJQReference reports whether value names a variable or a part of the input, and so is no credential itself.
func isJQReference(value string) bool {
	return strings.HasPrefix(value, "$ENV.") || strings.HasPrefix(value, "$match") || strings.HasPrefix(value, ".tool.")
}

// findCredentials returns the credentials in the literal values and the commands of a TOML value.
func findCredentials(value any) (credentials []any) {
	switch value := value.(type) {
	case []tomlfile.Table:
		for _, table := range value {
			credentials = append(credentials, findCredentials(table)...)
		}
	case []any:
		for _, item := range value {
			credentials = append(credentials, findCredentials(item)...)
		}
	case tomlfile.Table:
		for key, member := range value {
			switch key {
			case "content", "arguments", "other_arguments":
				credentials = append(credentials, secret.ToolClassifier{}.ListSensitiveValues(convertToJSON(member))...)
			case "command":
				args, _ := tomlfile.ParseStrings(member) // one of another type names no command
				credentials = append(credentials, secret.ToolClassifier{}.ListSensitiveValues(member)...)
				credentials = append(credentials, secret.ExtractCredentials(strings.Join(args, " "))...)
			}
			credentials = append(credentials, findCredentials(member)...)
		}
	case string:
		return secret.ExtractCredentials(value)
	}
	return credentials
}

// convertToJSON returns a TOML table, or JSON that is written as a string, as a JSON value. It is nil for anything else.
func convertToJSON(value any) (converted any) {
	encoded, _ := json.Marshal(value)
	if source, isString := value.(string); isString {
		encoded = []byte(source)
	}
	_ = json.Unmarshal(encoded, &converted)
	return converted
}
