//go:build unix

package manual_test

import (
	"regexp"
	"strings"
	"testing"
)

// A step is something that a page does or shows.
type step struct {
	// script is what runs, in sh.
	script string
	// expectedOutput is the output on the page, and outputOffset its byte offset, or 0 if the page shows none.
	expectedOutput string
	outputOffset   int
}

var (
	// blockPattern matches a scene marker with its optional text block, or else any fenced block.
	blockPattern = regexp.MustCompile("(?ms)^<!-- scene: (\\S+) -->\n(?:\n?```text\n(.*?)^```$)?|^```(\\w*)\n(.*?)^```$")
	// fileHeadingPattern matches a first line that names the file to which the block is written.
	fileHeadingPattern = regexp.MustCompile(`\A# (\S+\.\w+)\n`)
	// commandPattern matches a shell command ("$ ") or a slash command ("> /elicit").
	commandPattern = regexp.MustCompile(`(?m)^(?:\$ ((?:.*\\\n)*.*)|> /elicit ?(.*))\n`)
)

// parseSteps returns the steps of page in order. scenario returns the script for a scene marker's name.
func parseSteps(page string, loadScript func(name string) string) (steps []step) {
	for _, m := range blockPattern.FindAllStringSubmatchIndex(page, -1) {
		name, scenarioOutput, language, body := getSubmatch(page, m, 1), getSubmatch(page, m, 2), getSubmatch(page, m, 3), getSubmatch(page, m, 4)
		switch {
		case name != "":
			steps = append(steps, step{script: loadScript(name), expectedOutput: scenarioOutput, outputOffset: max(m[4], 0)})
		case language == "console":
			steps = append(steps, parseCommands(body, m[8])...)
		case fileHeadingPattern.MatchString(body):
			path := fileHeadingPattern.FindStringSubmatch(body)[1]
			steps = append(steps, step{script: "mkdir -p $(dirname " + path + ")\ncat >" + path + " <<'END_OF_FILE'\n" + body + "END_OF_FILE"})
		}
	}
	return steps
}

// parseCommands splits a transcript that starts at this offset of its page.
func parseCommands(transcript string, offset int) (steps []step) {
	matches := commandPattern.FindAllStringSubmatchIndex(transcript, -1)
	for i, m := range matches {
		end := len(transcript)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		script := getSubmatch(transcript, m, 1)
		if script == "" {
			script = "send slash typed='" + strings.ReplaceAll(getSubmatch(transcript, m, 2), "'", `'\''`) + "'"
		}
		// A page may show a command that fails, and its output then says so.
		steps = append(steps, step{script: script + " || true", expectedOutput: transcript[m[1]:end], outputOffset: offset + m[1]})
	}
	return steps
}

// getSubmatch returns a match's nth group, or "" if that took no part.
func getSubmatch(text string, match []int, n int) string {
	if match[2*n] < 0 {
		return ""
	}
	return text[match[2*n]:match[2*n+1]]
}

// volatilePattern is what differs between runs: dates, times, hashes, IDs and the build's version.
// A time has a date in front only if it is not today's, so the two count as one.
var volatilePattern = regexp.MustCompile(`\d{4}-\d\d-\d\d(T\S+Z| \d\d:\d\d(:\d\d)?)?|\b\d\d:\d\d(:\d\d)?|\b[0-9a-f]{12,64}\b|hidden [0-9a-f]+|\b0\.\d+\.\d+(\+\S+| \([^)]*\))?|\b\d+(\.\d+)? ?ms\b`)

// matchesOutput reports whether the page shows this output. A line "..." stands for any lines.
func matchesOutput(expectedOutput, output string) bool {
	pattern := regexp.QuoteMeta(normalizeOutput(expectedOutput))
	pattern = regexp.MustCompile(`(?m)^\\\.\\\.\\\.\n`).ReplaceAllLiteralString(pattern, `(.*\n)*`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(normalizeOutput(output))
}

// normalizeOutput masks volatile values, and removes the padding and blank lines that depend on their width.
func normalizeOutput(output string) string {
	var lines strings.Builder
	for line := range strings.Lines(volatilePattern.ReplaceAllString(output, "*")) {
		if words := strings.Fields(line); len(words) > 0 {
			lines.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	return lines.String()
}

func TestAPageMatchesAtAnyTimeOfDay(t *testing.T) {
	if !matchesOutput("until 22:48.\n", "until 2027-01-03 02:21.\n") {
		t.Error("a time with a date does not match one without")
	}
}
