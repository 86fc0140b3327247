package ruleset

import (
	"bytes"

	"elicit-hook/internal/store"
	"elicit-hook/policy"
)

// Cache has the version of each rule file that was parsed last. A nil Cache stores nothing.
type Cache map[string]policy.RuleFile

// parseFile returns a value of its own each time, as the caller sets the trust in it.
func (c Cache) parseFile(dir store.Dir, scope policy.Scope, path string, data []byte) *policy.RuleFile {
	if cached, found := c[path]; found && cached.Scope == scope && bytes.Equal(cached.Source, data) {
		return &cached
	}
	file := policy.NewIndexedRuleFile(scope, path, data, dir.ReadIndex)
	if c != nil {
		c[path] = *file
	}
	return file
}
