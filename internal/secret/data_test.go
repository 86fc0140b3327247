package secret

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// listExamples maps the input of each example in a detector's section to the expected output.
func listExamples(body string) map[string]string {
	examples := map[string]string{}
	for line := range strings.SplitSeq(body, "\n") {
		if example, isExample := strings.CutPrefix(line, "example: "); isExample {
			example = strings.ReplaceAll(example, "↵", "\n")
			input := strings.NewReplacer("«", "", "»", "").Replace(example)
			examples[input] = compilePattern(`«[^»]*»`).ReplaceAllString(example, MaskMarker)
		}
	}
	return examples
}

func TestDetectorExamples(t *testing.T) {
	functionsByLevel := map[detectionLevel]map[string]DetectFunc{
		levelToken:  {"DetectAll": DetectAll, "DetectStrict": DetectStrict, "DetectTokens": DetectTokens, "DetectInURLPath": DetectInURLPath},
		levelStrict: {"DetectAll": DetectAll, "DetectStrict": DetectStrict},
		levelProse:  {"DetectAll": DetectAll},
	}
	for name, body := range parseSections(detectorsFile) {
		d := parseDetector(body)
		hasSecret := map[bool]bool{}
		for input, expected := range listExamples(body) {
			hasSecret[input != expected] = true
			if input != expected && detectSecrets(input, []detector{d}, d.level) == nil {
				t.Errorf("%s: finds nothing in %q by itself", name, input)
			}
			for functionName, detect := range functionsByLevel[d.level] {
				if actual := maskSpans(input, detect(input)); actual != expected {
					t.Errorf("%s: %s gives %q, expected %q", name, functionName, actual, expected)
				}
			}
		}
		if len(hasSecret) < 2 {
			t.Errorf("%s needs an example to mask and one to keep", name)
		}
	}
}

// The parser ignores what it does not know, so this test rejects it.
func TestDetectorsAreWellFormed(t *testing.T) {
	validSection := regexp.MustCompile(`^level: (token|strict|prose)(\n(keywords|substring|pattern|filter|scanner): .+)+(\nexample: .+)+\n?$`)
	for name, body := range parseSections(detectorsFile) {
		d := parseDetector(body)
		if !validSection.MatchString(body) {
			t.Errorf("%s has an invalid line", name)
		}
		if (d.pattern == "") == (d.scanner == nil) {
			t.Errorf("%s needs either a pattern or a known scanner", name)
		}
		if d.filter == nil && strings.Contains(body, "\nfilter: ") {
			t.Errorf("%s has an unknown filter", name)
		}
	}
	for name, file := range map[string]string{"detectors.txt": detectorsFile, "words.txt": wordsFile} {
		_, sections, _ := strings.Cut(file, "\n\n") // the first paragraph is a comment
		if actual, expected := len(maps.Collect(parseSections(file))), strings.Count(sections, "\n\n")+1; actual != expected {
			t.Errorf("%s has %d distinct sections in %d paragraphs", name, actual, expected)
		}
	}
}

// Text is truncated before it is masked, so any prefix or suffix of an example can arrive.
func TestTruncatedExamplesKeepTheirText(t *testing.T) {
	for input := range listExamples(detectorsFile) {
		for i := range len(input) {
			for _, part := range []string{input[:i], input[i:]} {
				if actual := maskSpans(part, DetectAll(part)); actual != part && !strings.Contains(actual, MaskMarker) {
					t.Errorf("%q becomes %q", part, actual)
				}
			}
		}
	}
}

func TestWordListsMatchTheirUses(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	used := map[string]bool{}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range compilePattern(`getWords\("(\w+)"\)`).FindAllSubmatch(source, -1) {
			used[string(match[1])] = true
		}
	}
	actual := slices.Sorted(maps.Keys(loadWordLists()))
	if expected := slices.Sorted(maps.Keys(used)); !slices.Equal(actual, expected) {
		t.Errorf("words.txt defines %v, but the code uses %v", actual, expected)
	}
}
