package ruleset

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/internal/trust"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Load reads the rule files, and writes nothing. A file that has become invalid or lost its trust is
// followed by its last good version.
func (s Sources) Load(dir store.Dir) *policy.Policy {
	p := &policy.Policy{ReadsUserFiles: len(s.ExplicitPaths) == 0, ListAliases: s.ListAliases}
	for _, file := range s.readFiles(dir) {
		file.HoldsSavedAnswers = file.Path == s.SavedAnswersPath()
		var lastGood *policy.RuleFile
		if !file.IsActive() {
			lastGood = s.loadLastGood(dir, file)
		}
		if lastGood != nil && file.ParseError != nil {
			// An error makes neither a dry-run file enforcing, nor an enforcing file a dry run.
			_, isKnown := rules.ReadObserveSetting(file.Source)
			file.DryRun = lastGood.DryRun && (file.DryRun || !isKnown)
		}
		p.Add(file)
		if lastGood != nil && !lastGood.DryRun {
			p.Add(lastGood)
		}
	}
	return p
}

func (s Sources) readFiles(dir store.Dir) []*policy.RuleFile {
	files := s.readWithDropIns(dir, policy.ScopeManaged, s.ManagedPath)
	if len(s.ExplicitPaths) == 0 {
		project := s.ReadProjectFiles(dir)
		return slices.Concat(files, project, s.readGuardProject(dir, project), s.readWithDropIns(dir, policy.ScopeUser, s.UserPath))
	}
	for _, path := range s.ExplicitPaths {
		if !slices.ContainsFunc(files, func(loaded *policy.RuleFile) bool { return fsutil.IsSameFile(loaded.Path, path) }) {
			files = append(files, s.readFile(dir, policy.ScopeExplicit, path))
		}
	}
	return files
}

// ReadProjectFiles returns the project's files as they are now, each with its trust.
func (s Sources) ReadProjectFiles(dir store.Dir) (files []*policy.RuleFile) {
	_, paths := s.walkProject()
	for _, path := range paths {
		files = append(files, s.readProjectFile(dir, path))
	}
	return files
}

func (s Sources) readProjectFile(dir store.Dir, path string) *policy.RuleFile {
	file := s.readFile(dir, policy.ScopeProject, path)
	file.MainPath = s.getMainPath(path)
	file.Trusted = file.File != nil && s.Project().IsTrusted(dir, file)
	return file
}

// readWithDropIns reads a file, and then those in the directory beside it, in the order of their names.
// A directory that cannot be listed may hold guards, so it counts as an invalid file.
func (s Sources) readWithDropIns(dir store.Dir, scope policy.Scope, path string) []*policy.RuleFile {
	if path == "" {
		return nil
	}
	var files []*policy.RuleFile
	if !isAbsent(path) {
		files = append(files, s.readFile(dir, scope, path))
	}
	dropIns, err := fsutil.ListDir(getDropInDir(path), "")
	if err != nil {
		return append(files, newUnreadableFile(scope, getDropInDir(path), err))
	}
	for _, dropIn := range dropIns {
		name := filepath.Base(dropIn)
		switch {
		case s.PreloadedFile != nil && s.PreloadedFile.Path == dropIn:
			files = append(files, s.PreloadedFile)
		case isTOML(name) && !strings.HasPrefix(name, "."):
			files = append(files, s.readFile(dir, scope, dropIn))
		}
	}
	return files
}

func isTOML(name string) bool { return strings.EqualFold(filepath.Ext(name), ".toml") }

func newUnreadableFile(scope policy.Scope, path string, cause error) *policy.RuleFile {
	parseErr := &tomlfile.Error{Path: path, Message: "cannot be read: " + fsutil.UnwrapPathError(cause).Error()}
	return &policy.RuleFile{Scope: scope, Path: path, ParseError: parseErr}
}

// ReadFile loads one file. One that cannot be read is invalid.
func ReadFile(scope policy.Scope, path string) *policy.RuleFile {
	return Sources{}.readFile("", scope, path)
}

func (s Sources) readFile(dir store.Dir, scope policy.Scope, path string) *policy.RuleFile {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	data, err := fsutil.ReadFile(path, tomlfile.MaxFileBytes)
	if err != nil {
		return newUnreadableFile(scope, path, err)
	}
	return s.Cache.parseFile(dir, scope, path, data)
}

// loadLastGood returns what a file was when it was last valid and trusted, or nil. A new worktree
// starts with that of the main checkout.
func (s Sources) loadLastGood(dir store.Dir, current *policy.RuleFile) *policy.RuleFile {
	hash := cmp.Or(dir.ReadLastGoodHash(current.Path), dir.ReadLastGoodHash(current.Identity()))
	content, err := dir.ReadVersion(hash)
	if fsutil.IsNotExist(err) {
		content, err = dir.ReadSavedGuards(current.Path)
	}
	if err != nil && trust.HasVersion1Trust(dir, current) { // that format kept no versions
		content, hash, err = current.Source, current.Hash, nil
	}
	if err != nil {
		return nil
	}
	file := s.Cache.parseFile(dir, current.Scope, current.Path, content)
	if file.File == nil {
		return nil
	}
	file.Hash = hash
	file.MainPath = current.MainPath
	file.HoldsSavedAnswers = current.HoldsSavedAnswers
	file.GuardOnly = current.GuardOnly
	file.IsLastGood = true
	file.Trusted = true
	if file.GuardOnly {
		s = LocateAt(s.ManagedPath, s.ExplicitPaths, s.GuardDir)
	}
	if file.Scope == policy.ScopeProject && !s.Project().IsTrusted(dir, file) {
		file.CommandsDisabledErr = errors.New("a file that it names has changed, or the trust was revoked; review it with `elicit-hook trust`")
	}
	return file
}

// SaveVersions stores each file's version and index, and records the last good ones. It writes nothing for a file that is unchanged.
func (s Sources) SaveVersions(dir store.Dir, p *policy.Policy) (err error) {
	for _, file := range p.ListCurrentFiles() {
		err = errors.Join(err, saveIndex(dir, file))
		switch {
		case file.Hash == "": // it could not be read
		case file.HoldsSavedAnswers && store.HoldsSavedAnswers(file.Source):
			err = errors.Join(err, dir.RecordSavedVersion(file))
		case file.IsActive() && dir.ReadLastGoodHash(file.Path) != file.Hash:
			err = errors.Join(err, dir.SaveLastGood(file))
		default:
			err = errors.Join(err, dir.SaveVersion(file.Hash, file.Source))
		}
	}
	return err
}

// readGuardProject returns the files of GuardDir, except those that are also in the session's project.
func (s Sources) readGuardProject(dir store.Dir, project []*policy.RuleFile) (files []*policy.RuleFile) {
	if s.GuardDir == "" {
		return nil
	}
	guardSources := LocateAt(s.ManagedPath, s.ExplicitPaths, s.GuardDir)
	_, paths := guardSources.walkProject()
	for _, path := range paths {
		if slices.ContainsFunc(project, func(loaded *policy.RuleFile) bool { return loaded.Path == path }) {
			continue
		}
		file := guardSources.readProjectFile(dir, path)
		isCopy := func(loaded *policy.RuleFile) bool {
			return loaded.Identity() == file.Identity() && loaded.Hash == file.Hash && loaded.Trusted == file.Trusted
		}
		if !slices.ContainsFunc(project, isCopy) { // as in another worktree
			file.GuardOnly = true
			files = append(files, file)
		}
	}
	return files
}

func saveIndex(dir store.Dir, file *policy.RuleFile) error {
	if !file.IsActive() || !file.IsIndexable() || file.File.IsIndexed() { // the regexes of an untrusted file must not delay the hook
		return nil
	}
	if index := file.File.BuildIndex(file.Source); index != nil {
		return dir.SaveIndex(file, index)
	}
	return nil
}
