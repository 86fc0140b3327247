//go:build linux

package proxy

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// A peer is the client's or the server's end of a connection to the proxy.
type peer struct {
	t      *testing.T
	name   string
	input  *os.File
	reader *bufio.Reader
	output *os.File
}

func newPeer(t *testing.T, name string, input, output *os.File) *peer {
	t.Cleanup(func() {
		input.Close()
		output.Close()
	})
	return &peer{t: t, name: name, input: input, reader: bufio.NewReader(input), output: output}
}

// sendLine sends exactly line and a newline.
func (p *peer) sendLine(line string) {
	p.t.Helper()
	p.t.Logf("%s sends    %.600s", p.name, line)
	requireNoError(p.t, p.output.SetWriteDeadline(time.Now().Add(hangTimeout)))
	_, err := io.WriteString(p.output, line+"\n")
	requireNoError(p.t, err)
}

// send sends a JSON-RPC message with the formatted members, and returns its line.
func (p *peer) send(membersFormat string, args ...any) string {
	p.t.Helper()
	line := `{"jsonrpc":"2.0",` + fmt.Sprintf(membersFormat, args...) + `}`
	p.sendLine(line)
	return line
}

// receive returns the next line, without its newline.
func (p *peer) receive() string {
	p.t.Helper()
	requireNoError(p.t, p.input.SetReadDeadline(time.Now().Add(hangTimeout)))
	line, err := p.reader.ReadString('\n')
	if err != nil {
		p.t.Fatalf("the %s expected a line, and got %q: %v", p.name, line, err)
	}
	line = strings.TrimSuffix(line, "\n")
	p.t.Logf("%s receives %.600s", p.name, line)
	return line
}

// expectLine checks the next line byte for byte.
func (p *peer) expectLine(expected string) {
	p.t.Helper()
	if actual := p.receive(); actual != expected {
		p.t.Fatalf("the %s expected exactly %.600s", p.name, expected)
	}
}

// expect returns the next message, which must have the formatted members. See matchesPattern.
func (p *peer) expect(membersFormat string, args ...any) gjson.Result {
	p.t.Helper()
	message := p.receive()
	expectMatch(p.t, message, `{"jsonrpc":"2.0",`+fmt.Sprintf(membersFormat, args...)+`}`)
	return gjson.Parse(message)
}

// readAll returns the unread lines. Every writer must have closed the connection.
func (p *peer) readAll() string {
	p.t.Helper()
	requireNoError(p.t, p.input.SetReadDeadline(time.Now().Add(hangTimeout)))
	unread, err := io.ReadAll(p.reader)
	requireNoError(p.t, err)
	return string(unread)
}

func (p *peer) expectEOF() {
	p.t.Helper()
	if unread := p.readAll(); unread != "" {
		p.t.Errorf("the %s expected no more lines, and got %.600s", p.name, unread)
	}
}

func expectMatch(t *testing.T, actualJSON, patternJSON string) {
	t.Helper()
	var actual, pattern any
	requireNoError(t, json.Unmarshal([]byte(actualJSON), &actual))
	requireNoError(t, json.Unmarshal([]byte(patternJSON), &pattern))
	if !matchesPattern(actual, pattern) {
		t.Fatalf("expected %s\ngot %.600s", patternJSON, actualJSON)
	}
}

// matchesPattern compares JSON values. An object may have members that pattern does not name, and null matches an absent member.
func matchesPattern(actual, pattern any) bool {
	switch pattern := pattern.(type) {
	case map[string]any:
		object, isObject := actual.(map[string]any)
		for key, memberPattern := range pattern {
			if !matchesPattern(object[key], memberPattern) {
				return false
			}
		}
		return isObject
	case []any:
		array, isArray := actual.([]any)
		if !isArray || len(array) != len(pattern) {
			return false
		}
		for i := range array {
			if !matchesPattern(array[i], pattern[i]) {
				return false
			}
		}
		return true
	}
	return actual == pattern
}

func expectEqualJSON(t *testing.T, actualJSON, expectedJSON string) {
	t.Helper()
	expectMatch(t, actualJSON, expectedJSON)
	expectMatch(t, expectedJSON, actualJSON)
}

func expectSubstrings(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Fatalf("expected %q in:\n%.2000s", substring, text)
		}
	}
}

func expectNoSubstring(t *testing.T, text, substring string) {
	t.Helper()
	if strings.Contains(text, substring) {
		t.Fatalf("expected no %q in:\n%.2000s", substring, text)
	}
}
