package tomlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"elicit-hook/internal/text"
)

// ErrUnknownKey is what the set function of ReadKeys returns for a key that it does not have.
var ErrUnknownKey = errors.New("unknown key")

// A KeyError is an error in one key of a table. Its message is built on demand, since a suggestion is costly.
type KeyError struct {
	Key       string
	Cause     error
	KnownKeys []string
}

func (e KeyError) Error() string {
	if errors.Is(e.Cause, ErrUnknownKey) {
		return fmt.Sprintf("unknown key %s; %s", text.Quote(e.Key), text.FormatSuggestion(e.Key, e.KnownKeys))
	}
	return fmt.Sprintf("%s: %v", text.EscapeControls(text.Truncate(e.Key, 120)), e.Cause)
}

// KeyErrors holds one or more errors of a table. Its message is that of the first.
type KeyErrors []KeyError

func (errs KeyErrors) Error() string { return errs[0].Error() }

// ListKeyErrors calls set for every key of table, and returns the errors in the alphabetical order of their keys.
// If set returns the KeyErrors of a nested table, each of them is listed.
func ListKeyErrors(table Table, knownKeys []string, set func(key string, value any) error) (errs KeyErrors) {
	for key, value := range table {
		err := set(key, value)
		nestedErrors, isNested := errors.AsType[KeyErrors](err)
		for _, nested := range nestedErrors {
			errs = append(errs, KeyError{key, nested, knownKeys})
		}
		if err != nil && !isNested {
			errs = append(errs, KeyError{key, err, knownKeys})
		}
	}
	slices.SortStableFunc(errs, func(a, b KeyError) int { return strings.Compare(a.Key, b.Key) })
	return errs
}

// ReadKeys is ListKeyErrors for a caller that needs one error, and the key of its message.
func ReadKeys(table Table, knownKeys []string, set func(key string, value any) error) (invalidKey string, err error) {
	if errs := ListKeyErrors(table, knownKeys, set); errs != nil {
		return errs[0].Key, errs
	}
	return "", nil
}
