// Command plugin writes a Claude Code plugin that is its own marketplace. The release adds each system's binary to it.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
)

const (
	description = "Answers MCP elicitations from rules, and logs every decision"

	manifest = `{
  "name": %q,
  "version": %q,
  "description": %q
}
`
	// A marketplace must have an owner, so that field holds the plugin's name.
	marketplace = `{
  "name": %[1]q,
  "description": %[2]q,
  "owner": { "name": %[1]q },
  "plugins": [{ "name": %[1]q, "source": "./", "description": %[2]q }]
}
`
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "plugin:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: go run ./tools/plugin VERSION DIR")
	}
	version, outputDir := args[0], args[1]
	if err := checkVersion(version); err != nil {
		return err
	}
	hooks, err := buildHooksJSON()
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		".claude-plugin/marketplace.json":              fmt.Appendf(nil, marketplace, claudecode.PluginName, description),
		".claude-plugin/plugin.json":                   fmt.Appendf(nil, manifest, claudecode.PluginName, version, description),
		"hooks/hooks.json":                             hooks,
		"skills/" + claudecode.SlashName + "/SKILL.md": []byte(claudecode.BuildSkillText(false)),
	} {
		path := filepath.Join(outputDir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// checkVersion stops a release whose files would be named for another version than the binary prints.
func checkVersion(version string) error {
	const file = "cmd/elicit-hook/version.go"
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if !bytes.Contains(source, fmt.Appendf(nil, "const release = %q", version)) {
		return fmt.Errorf("%s is not the version in %s; set version_template in .goreleaser.yaml to that one", version, file)
	}
	return nil
}

// buildHooksJSON registers what install does, and the slash command under its name in a plugin too.
func buildHooksJSON() ([]byte, error) {
	file, _ := settings.Parse("", nil) // an empty file is valid
	if _, err := file.Register(settings.RegisterOptions{Command: "${CLAUDE_PLUGIN_ROOT}/bin/" + settings.ProgramName}); err != nil {
		return nil, err
	}
	plainMatcher := fmt.Appendf(nil, "%q", claudecode.SlashName)
	bothNames := fmt.Appendf(nil, "%q", claudecode.SlashName+"|"+claudecode.PluginCommandName)
	return bytes.Replace(file.Bytes(), plainMatcher, bothNames, 1), nil
}
