package answers

import (
	"slices"

	"elicit-hook/internal/fsutil"
	"elicit-hook/rules"
)

// replacedRules maps the name of a wider answer to the TOML of the narrower ones that it replaced, for `undo`.
type replacedRules map[string][]string

func (s Store) getReplacedPath() string { return s.StateDir.Path("replaced-answers") }

func (s Store) loadReplacedRules() replacedRules {
	replaced, _ := fsutil.ReadJSON[replacedRules](s.getReplacedPath()) // if it cannot be read, undo restores nothing
	if replaced == nil {
		return replacedRules{}
	}
	return replaced
}

// parseEntries returns what the answer with name replaced. It omits a rule that no longer parses.
func (replaced replacedRules) parseEntries(name string) (entries []*entry) {
	for _, source := range replaced[name] {
		if file, parseErr := rules.Parse("", []byte(source)); parseErr == nil && len(file.Rules()) == 1 {
			entries = append(entries, parseEntry(file.Rules()[0], source))
		}
	}
	return entries
}

// storeReplacedRules stores what undo could still bring back into f, and deletes the rest. The caller holds the lock.
func (s Store) storeReplacedRules(replaced replacedRules, f *File) error {
	reachable := replacedRules{}
	for pending := slices.Clone(f.entries); len(pending) > 0; pending = pending[1:] {
		name := pending[0].name
		if replaced[name] != nil && reachable[name] == nil {
			reachable[name] = replaced[name]
			pending = append(pending, replaced.parseEntries(name)...)
		}
	}
	if len(reachable) == 0 {
		return fsutil.RemoveIfExists(s.getReplacedPath())
	}
	return fsutil.WriteJSON(s.getReplacedPath(), reachable)
}
