package formats

import (
	"path/filepath"
	"testing"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
)

// loadWithVersion1Trust loads a project file that format version 1 trusts. The frozen directory's trust
// names a path that is not here, so this writes the same entry for one that is.
func loadWithVersion1Trust(t *testing.T, source string) *policy.Policy {
	t.Helper()
	project, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	dir := store.Dir(t.TempDir())
	path := filepath.Join(project, ".claude", ruleset.FileName)
	requireNoError(t, fsutil.WriteAtomic(path, []byte(source)))
	requireNoError(t, fsutil.WriteAtomic(filepath.Join(project, ".claude", "approve.sh"), []byte("changed since")))
	requireNoError(t, fsutil.WriteAtomic(filepath.Join(string(dir), "trust", digest.HashKey(path)), []byte(digest.SHA256(source)+" "+path+"\n")))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	sources := ruleset.LocateAt("", nil, project)
	requireNoError(t, sources.SaveVersions(dir, sources.Load(dir)))
	return sources.Load(dir)
}

func TestVersion1TrustAppliesToAFileWithoutScripts(t *testing.T) {
	p := loadWithVersion1Trust(t, `rule = [{ server = "desk", action = "accept", content = {} }]`)
	if len(p.RuleFiles) != 1 || !p.RuleFiles[0].IsActive() {
		t.Errorf("expected one trusted file, got %+v", p.RuleFiles)
	}
}

func TestVersion1TrustKeepsGuardsAndRunsNoScript(t *testing.T) {
	p := loadWithVersion1Trust(t, `rule = [{ server = "desk", action = "delegate", command = ["sh", "approve.sh"] }]`)
	if len(p.RuleFiles) != 2 || p.RuleFiles[0].Trusted {
		t.Fatalf("expected an untrusted file and its last good version, got %+v", p.RuleFiles)
	}
	if lastGood := p.RuleFiles[1]; !lastGood.IsLastGood || lastGood.CommandsDisabledErr == nil {
		t.Errorf("expected a last good version whose commands are disabled, got %+v", lastGood)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
