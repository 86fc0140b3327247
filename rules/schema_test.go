package rules

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(BuildSchema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(SchemaFileName, document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(SchemaFileName)
}

// validateTOML converts source to JSON, as an editor does, and validates that.
func validateTOML(t *testing.T, schema *jsonschema.Schema, source string) error {
	t.Helper()
	table := map[string]any{}
	if _, err := toml.Decode(source, &table); err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(table)
	if err != nil { // JSON has no nan or inf
		return schema.Validate(table)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	return schema.Validate(document)
}

// extractSources returns the texts in a file of the repository that may be rule files.
func extractSources(path, content string) (sources []string) {
	addMatches := func(pattern, text string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			sources = append(sources, match[1])
		}
	}
	switch filepath.Ext(path) {
	case ".toml":
		sources = append(sources, content, regexp.MustCompile(`(?m)^# (\[\[|\w+ += )`).ReplaceAllString(content, "$1"))
		addMatches(`(?s)'''(.*?)'''`, content)
	case ".md":
		addMatches("(?s)```toml\n(.*?)```", content)
	case ".go":
		addMatches("(?s)`(.*?)`", content)
	case ".txtar":
		for _, file := range txtar.Parse([]byte(content)).Files {
			sources = append(sources, string(file.Data))
		}
		for _, match := range regexp.MustCompile(`(?m)^write \S+ '(.*)'$`).FindAllStringSubmatch(content, -1) {
			sources = append(sources, strings.NewReplacer("' '", "\n", "''", "'").Replace(match[1]))
		}
	}
	return sources
}

func TestSchemaAcceptsEveryValidRuleFile(t *testing.T) {
	schema := compileSchema(t)
	countByExtension := map[string]int{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "build", "dist"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		for _, source := range slices.Compact(extractSources(path, string(content))) {
			if file, _ := Parse(path, []byte(source)); file == nil || len(file.Document.Root) == 0 {
				continue
			}
			countByExtension[filepath.Ext(path)]++
			if err := validateTOML(t, schema, source); err != nil {
				t.Errorf("%s: %v in\n%s", path, err, source)
			}
		}
		return err
	})
	t.Logf("validated files by extension: %v", countByExtension)
	if err != nil || len(countByExtension) < 4 {
		t.Errorf("expected rule files in .go, .md, .toml and .txtar files, got %v and the error %v", countByExtension, err)
	}
}

func TestSchemaAgreesWithParser(t *testing.T) {
	schema := compileSchema(t)
	for source, isValid := range map[string]bool{
		`rule = [{ action = " Ask", on = ["CALL"], until = 2099-03-31 }]`:            true,
		`rule = [{ action = "ask", tool = false, fields = [], message = "" }]`:       true,
		`rule = [{ action = "ask", arguments = { a = 1 }, other_arguments = '{}' }]`: true,
		`rules = []`: false,
		`rule = [{ action = "ask", sever = "a" }]`:                                false,
		`rule = [{ server = "a" }]`:                                               false,
		`rule = [{ action = "deny" }]`:                                            false,
		`rule = [{ action = "ask", server = [] }]`:                                false,
		`rule = [{ action = "ask", tool = true }]`:                                false,
		`rule = [{ action = "ask", arguments = 1 }]`:                              false,
		`rule = [{ action = "ask", limit = { count = 1 } }]`:                      false,
		`rule = [{ action = "ask", limit = { count = 1, per = "1h", max = 2 } }]`: false,
		`rule = [{ action = "ask", form.fields.a.titel = "" }]`:                   false,
		`notify = [{ command = "a", wen = "true" }]`:                              false,
		`settings = { obsrve = true }`:                                            false,
	} {
		_, parseErr := Parse("", []byte(source))
		if schemaErr := validateTOML(t, schema, source); (schemaErr == nil) != isValid || (parseErr == nil) != isValid {
			t.Errorf("%s: expected valid = %t, got %v from the schema and %v from the parser", source, isValid, schemaErr, parseErr)
		}
	}
}
