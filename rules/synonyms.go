package rules

import (
	"fmt"
	"slices"
	"strings"

	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// readEnum reads one of the allowed words. For a synonym of one, the error names that word.
func readEnum[T ~string](v any, allowed ...string) (T, error) {
	word, err := tomlfile.ParseEnum[T](v, allowed...)
	if s, _ := v.(string); err != nil && slices.Contains(allowed, resolveSynonym(s)) {
		return "", fmt.Errorf("unknown value %s; did you mean %q?", text.Quote(s), resolveSynonym(s))
	}
	return word, err
}

// resolveSynonym returns the value of action or on that other tools and Claude Code's events call word, or "".
func resolveSynonym(word string) string {
	switch strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(word)) {
	case "deny", "block", "reject", "refuse", "forbid", "disallow", "no":
		return "decline"
	case "allow", "approve", "permit", "yes":
		return "accept"
	case "prompt", "confirm", "manual":
		return "ask"
	case "tool", "tools", "toolcall", "tooluse", "pretooluse", "permissionrequest":
		return "call"
	case "form", "forms", "elicit", "elicitation", "dialog":
		return "request"
	case "response", "answer", "reply", "elicitationresult":
		return "result"
	}
	return ""
}
