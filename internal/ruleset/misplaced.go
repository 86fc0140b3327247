package ruleset

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// MisplacedFile is a file that looks like a rule file, but is never read.
type MisplacedFile struct {
	Path         string
	ExpectedPath string // where its rules belong
}

// FindMisplacedFiles returns the files whose name or directory is close to that of a rule file.
func (s Sources) FindMisplacedFiles() []MisplacedFile {
	var misplaced, dropIns []MisplacedFile
	seen := map[string]bool{}
	searchDir := func(dir, expectedPath string, stems ...string) {
		entries, _ := os.ReadDir(dir) // a directory that cannot be listed holds nothing to report
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if isSimilarName(entry.Name(), stems) && !entry.IsDir() && !seen[path] && !fsutil.IsSameFile(path, expectedPath) {
				seen[path] = true
				misplaced = append(misplaced, MisplacedFile{path, expectedPath})
			}
		}
	}
	if s.ManagedPath != "" {
		searchDir(filepath.Dir(s.ManagedPath), s.ManagedPath, "elicit-hook", "elicitation-hook", "rules")
		dropIns = findUnreadFiles(getDropInDir(s.ManagedPath), "")
	}
	for _, expectedPath := range s.listExpectedPaths() {
		claudeDir := filepath.Dir(expectedPath)
		for _, dir := range []string{claudeDir, filepath.Dir(claudeDir), filepath.Join(claudeDir, "hooks")} {
			searchDir(dir, expectedPath, "elicit-hook", "elicitation-hook")
		}
		searchDir(claudeDir, expectedPath, "elicit", "elicitation")
		searchDir(filepath.Join(claudeDir, "elicit-hook"), expectedPath, "rules", "config", "elicit-hook")
		if expectedPath == s.UserPath {
			dropIns = append(dropIns, findUnreadFiles(getDropInDir(expectedPath), "")...)
		} else if !s.isUserFile(expectedPath) && !fsutil.IsSameFile(claudeDir, filepath.Dir(s.UserPath)) {
			dropIns = append(dropIns, findUnreadFiles(getDropInDir(expectedPath), expectedPath)...)
		}
	}
	return append(misplaced, dropIns...)
}

// findUnreadFiles returns what looks like a rule file in a directory, or one level below it, and is not read.
// Hidden files, and those with an extension such as .bak or .disabled, are left out on purpose.
// A project has no drop-in directory, so if projectFile is set, all rules in dir belong in that file.
func findUnreadFiles(dir, projectFile string) (misplaced []MisplacedFile) {
	for _, entry := range listVisibleEntries(dir) {
		path := filepath.Join(dir, entry.Name())
		stem, _, _ := strings.Cut(entry.Name(), ".")
		isRead := projectFile == "" && isTOML(path)
		if !entry.IsDir() && !isRead && hasRuleFileExtension(entry.Name()) {
			misplaced = append(misplaced, MisplacedFile{path, cmp.Or(projectFile, filepath.Join(dir, stem+".toml"))})
		}
		for _, nested := range listVisibleEntries(path) {
			if isTOML(nested.Name()) {
				misplaced = append(misplaced, MisplacedFile{filepath.Join(path, nested.Name()), cmp.Or(projectFile, filepath.Join(dir, nested.Name()))})
			}
		}
	}
	return misplaced
}

func listVisibleEntries(dir string) []os.DirEntry {
	entries, _ := os.ReadDir(dir) // a directory that cannot be listed is reported as an invalid file
	return slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") })
}

func hasRuleFileExtension(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".txt")
	extensions := []string{"", ".toml", ".tml", ".tmol", ".yaml", ".yml", ".json", ".conf", ".rules"}
	return name != "readme" && name != "license" && name != rules.SchemaFileName && slices.Contains(extensions, filepath.Ext(name))
}

// listExpectedPaths returns every path at which a file of the user or of the project would be read.
func (s Sources) listExpectedPaths() (paths []string) {
	if len(s.ExplicitPaths) > 0 {
		return nil
	}
	if s.UserPath != "" {
		paths = append(paths, s.UserPath)
	}
	dirs, _ := s.walkProject()
	for _, dir := range dirs {
		paths = append(paths, getRuleFilePath(dir))
	}
	return paths
}

// isSimilarName reports whether a name is close to one of the stems, with an extension that people give to settings.
func isSimilarName(name string, stems []string) bool {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(name, ".")), ".txt")
	stem, extension, _ := strings.Cut(name, ".")
	extensions := []string{"toml", "tml", "toml.toml", "tmol", "yaml", "yml", "json", "conf", "local.toml", "rules.toml"}
	return slices.Contains(extensions, extension) && text.FindClosest(stem, stems) != ""
}
