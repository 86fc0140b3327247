package fuzz

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"elicit-hook/internal/claudecode/settings"
)

const installedCommand = "/opt/my tools/elicit-hook"

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"",
		"{\n  \"model\": \"a\",\n  \"env\": {\"N\": 1e400}\n}\n",
		"\ufeff{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": []\r\n\t}\r\n}",
		`{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"lint"}]}],"Elicitation":[]}}`,
		`{"hooks":{"Elicitation":[{"hooks":[{"command":"elicit-hook --state x"} , {"command":"notify","args":["a"]}]}]}}`,
		`{"a":[1,],/**/"hooks":null}`,
	} {
		f.Add([]byte(seed))
	}

	f.Fuzz(func(t *testing.T, original []byte) {
		file, err := settings.Parse("settings.json", original)
		if err != nil {
			return
		}
		others, wasRegistered := listOtherHandlers(file), slices.ContainsFunc(file.ListHandlers(), settings.Handler.RunsHook)
		if registerHook(file) != nil {
			return
		}
		installed := file.Bytes()
		checkRegistered(t, parseSettings(t, installed))

		repeated := parseSettings(t, installed)
		requireNoError(t, registerHook(repeated))
		if !bytes.Equal(repeated.Bytes(), installed) {
			t.Fatalf("a second install changed\n%s\nto\n%s", installed, repeated.Bytes())
		}
		repeated.Unregister()
		removed := repeated.Bytes()
		if slices.ContainsFunc(parseSettings(t, removed).ListHandlers(), settings.Handler.RunsHook) {
			t.Fatalf("uninstall left an entry: %s", removed)
		}

		for _, edited := range [][]byte{installed, removed} {
			if !slices.Equal(listOtherHandlers(parseSettings(t, edited)), others) ||
				!reflect.DeepEqual(decodeOtherSettings(t, edited), decodeOtherSettings(t, original)) {
				t.Fatalf("another setting changed: %s", edited)
			}
		}
		before := decodeSettings(t, original)
		if !wasRegistered && !reflect.DeepEqual(deleteEmptyHooks(decodeSettings(t, removed)), deleteEmptyHooks(decodeSettings(t, original))) {
			t.Fatalf("uninstall did not undo install: %s", removed)
		}
		if _, hadHooks := before["hooks"]; !hadHooks && len(before) > 0 && !bytes.Equal(removed, original) {
			t.Fatalf("uninstall did not give back the same bytes: %q", removed)
		}
	})
}

func registerHook(file *settings.File) error {
	_, err := file.Register(settings.RegisterOptions{Command: installedCommand})
	return err
}

func parseSettings(t *testing.T, data []byte) *settings.File {
	file, err := settings.Parse("settings.json", data)
	requireNoError(t, err)
	return file
}

func checkRegistered(t *testing.T, file *settings.File) {
	var actual []settings.Registration
	for _, h := range file.ListHandlers() {
		if h.Command == installedCommand {
			actual = append(actual, settings.Registration{Event: h.Event, Matcher: h.Matcher})
		}
	}
	if !slices.Equal(actual, settings.RequiredRegistrations) {
		t.Fatalf("registered for %v: %s", actual, file.Bytes())
	}
}

func listOtherHandlers(file *settings.File) (handlers []string) {
	for _, h := range slices.DeleteFunc(file.ListHandlers(), settings.Handler.RunsHook) {
		handlers = append(handlers, string(h.Event)+" "+h.Matcher+" "+h.String())
	}
	return handlers
}

// decodeSettings reads a file as Claude Code does: as strict JSON, in which the last of two equal keys counts.
func decodeSettings(t *testing.T, data []byte) map[string]any {
	values := map[string]any{}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if len(bytes.TrimSpace(data)) == 0 {
		return values
	}
	if !json.Valid(data) {
		t.Fatalf("not strict JSON: %s", data)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	requireNoError(t, decoder.Decode(&values))
	return values
}

// decodeOtherSettings returns all but the events that the hook is registered for.
func decodeOtherSettings(t *testing.T, data []byte) map[string]any {
	values := decodeSettings(t, data)
	hooks, _ := values["hooks"].(map[string]any)
	for _, r := range settings.AllRegistrations {
		delete(hooks, string(r.Event))
	}
	return deleteEmptyHooks(values)
}

// deleteEmptyHooks drops the empty containers that uninstall cannot tell from those that install made.
func deleteEmptyHooks(values map[string]any) map[string]any {
	hooks, _ := values["hooks"].(map[string]any)
	for _, r := range settings.AllRegistrations {
		if list, ok := hooks[string(r.Event)].([]any); ok && len(list) == 0 {
			delete(hooks, string(r.Event))
		}
	}
	if len(hooks) == 0 {
		delete(values, "hooks")
	}
	return values
}
