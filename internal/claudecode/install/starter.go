package install

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

//go:embed starter.toml
var starterRules []byte

// listRulePaths returns the rule files that the hook reads with these flags, apart from the managed and project files.
func (in Installer) listRulePaths(flags []string) (paths []string) {
	for i := 1; i < len(flags); i++ {
		if flags[i-1] == "--rules" {
			paths = append(paths, strings.Replace(flags[i], "${"+claudecode.ProjectVariable+"}", in.ProjectDir, 1))
		}
	}
	if paths == nil && in.UserRulesPath != "" {
		return []string{in.UserRulesPath}
	}
	return paths
}

func getSchemaPath(rulePath string) string {
	return filepath.Join(filepath.Dir(rulePath), rules.SchemaFileName)
}

// addStarterFile writes a starter rule file, unless path exists.
func (in Installer) addStarterFile(path string) error {
	if _, err := os.Lstat(path); err == nil {
		in.Printf("Your rules are in %s", path)
		return nil
	}
	if err := fsutil.WriteDurable(path, starterRules, fsutil.PrivateFileMode); err != nil {
		return fmt.Errorf("cannot write the starter rule file: %w", err)
	}
	in.Printf("Wrote a starter rule file, which accepts nothing yet: %s", path)
	return nil
}

// updateSchema writes this release's JSON Schema beside the user's rule file, or beside another one that names it.
// The hook works without it, so a failure is only a warning.
func (in Installer) updateSchema(rulePath string) {
	source, _ := fsutil.ReadFile(rulePath, tomlfile.MaxFileBytes) // check reports an unreadable file
	if rulePath != in.UserRulesPath && !bytes.Contains(source, []byte("#:schema ./"+rules.SchemaFileName)) {
		return
	}
	schema := rules.BuildSchema()
	if previous, _ := fsutil.ReadFile(getSchemaPath(rulePath), tomlfile.MaxFileBytes); bytes.Equal(previous, schema) {
		return
	}
	if err := fsutil.WriteDurable(getSchemaPath(rulePath), schema, fsutil.PrivateFileMode); err != nil {
		in.Warn(fmt.Sprintf("cannot write the JSON Schema, so editors do not complete rules: %v", err))
	}
}

// removeSchemas deletes the JSON Schemas beside the rule files of flags and the user's, unless a scope is still registered.
func (in Installer) removeSchemas(flags []string) {
	scopes := []settings.Scope{settings.User, settings.Project, settings.Local}
	if in.Scope == settings.Managed || slices.ContainsFunc(scopes, in.isRegistered) {
		return
	}
	for _, path := range append(in.listRulePaths(flags), in.listRulePaths(nil)...) {
		if err := fsutil.RemoveIfExists(getSchemaPath(path)); err != nil {
			in.Warn(fmt.Sprintf("cannot remove the JSON Schema: %v", err))
		}
	}
}
