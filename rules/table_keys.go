package rules

import (
	"elicit-hook/internal/tomlfile"
)

// A tableKey describes one key of a TOML table that is read into a T, for both the parser and the JSON Schema.
type tableKey[T any] struct {
	name          string
	description   string
	describeValue func() jsonSchema
	read          func(target *T, value any) error
}

// tableKeys has every key of one table.
type tableKeys[T any] []tableKey[T]

// storeValue stores what read makes of value in target. After an error, target is unchanged.
func storeValue[T any](target *T, read func(any) (T, error), value any) error {
	result, err := read(value)
	if err == nil {
		*target = result
	}
	return err
}

func (keys tableKeys[T]) listNames() []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.name
	}
	return names
}

// readTable reads each key of table into target.
func (keys tableKeys[T]) readTable(target *T, table tomlfile.Table) tomlfile.KeyErrors {
	return tomlfile.ListKeyErrors(table, keys.listNames(), func(name string, value any) error {
		for _, key := range keys {
			if key.name == name {
				return key.read(target, value)
			}
		}
		return tomlfile.ErrUnknownKey
	})
}

// readValue is readTable for a value that must be a table, such as example. It returns that table.
func (keys tableKeys[T]) readValue(target *T, value any, example string) (tomlfile.Table, error) {
	table, err := tomlfile.ParseTable(value, example)
	if keyErrors := keys.readTable(target, table); keyErrors != nil {
		return nil, keyErrors
	}
	return table, err
}
