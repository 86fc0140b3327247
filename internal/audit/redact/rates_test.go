package redact_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/secret"
)

// TestErrorRates measures the detection heuristics on model-labelled hard cases, as they come out in a record.
func TestErrorRates(t *testing.T) {
	data, err := os.ReadFile("testdata/secrets.jsonl")
	requireNoError(t, err)
	caseCounts := map[string]int{}
	misclassified := map[string][]string{}
	for line := range strings.Lines(string(data)) {
		rate, isMisclassified := evaluateCase(t, gjson.Parse(line))
		caseCounts[rate]++
		if isMisclassified {
			misclassified[rate] = append(misclassified[rate], line)
		}
	}
	for _, rate := range []string{"secrets logged", "harmless text masked", "credential fields missed", "harmless fields flagged"} {
		t.Logf("%s: %d of %d", rate, len(misclassified[rate]), caseCounts[rate])
		if caseCounts[rate] == 0 || len(misclassified[rate])*10 > caseCounts[rate] {
			t.Errorf("%s is above 10%%:\n%s", rate, strings.Join(misclassified[rate], ""))
		}
	}
}

// evaluateCase returns which rate a labelled case counts towards, and whether its record is wrong.
func evaluateCase(t *testing.T, label gjson.Result) (rate string, isMisclassified bool) {
	c := testCase{Message: label.Get("text").Str}
	switch label.Get("kind").Str {
	case "url":
		c = testCase{URL: label.Get("text").Str}
	case "field":
		properties := label.Get("schema.properties").Raw
		c = testCase{Message: label.Get("message").Str, Forms: []string{properties[1 : len(properties)-1]}}
	}
	subjects, decision := runDecision(t, c)
	record, err := redact.BuildRecord(subjects, decision, &secret.ValueSet{}, c.loadKey)
	requireNoError(t, err)
	line, err := json.Marshal(record)
	requireNoError(t, err)
	isFlagged := slices.ContainsFunc(record.Form, func(f audit.Field) bool { return f.Name == label.Get("field").Str && f.Sensitive })
	switch {
	case label.Get("hide").Exists():
		return "secrets logged", strings.Contains(string(line)+record.Message, label.Get("hide").Str)
	case label.Get("keep").Exists():
		return "harmless text masked", !strings.Contains(record.Message+record.URL, label.Get("keep").Str)
	case label.Get("sensitive").Bool():
		return "credential fields missed", !isFlagged
	}
	return "harmless fields flagged", isFlagged
}
