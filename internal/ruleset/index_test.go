package ruleset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

const guardRule = "[[rule]]\nserver = 'db'\naction = 'decline'\n"

var padding = "#" + strings.Repeat(" ", 2000) + "\n"

func writeTestFile(t *testing.T, path string, data string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
}

// loadGuard loads the one file of sources as a decision does, and reports whether it has a rule for db, and came from an index.
func loadGuard(t *testing.T, sources Sources, dir store.Dir) (hasGuard, isIndexed bool) {
	t.Helper()
	p := sources.Load(dir)
	file := p.RuleFiles[0].File
	isIndexed = file.IsIndexed()
	for rule := range file.SelectRules(rules.Query{Kinds: rules.RequestKind, Server: "db"}) {
		hasGuard = hasGuard || rule.MatchesServer("db")
	}
	if err := sources.SaveVersions(dir, p); err != nil {
		t.Fatal(err)
	}
	return hasGuard, isIndexed
}

func TestStaleOrDamagedIndexIsRebuilt(t *testing.T) {
	dir, path := store.Dir(t.TempDir()), filepath.Join(t.TempDir(), "rules.toml")
	sources := Sources{ExplicitPaths: []string{path}}
	expectRebuild := func(cause string) {
		t.Helper()
		for _, expectsIndex := range []bool{false, true} {
			if hasGuard, isIndexed := loadGuard(t, sources, dir); !hasGuard || isIndexed != expectsIndex {
				t.Fatalf("%s: hasGuard is %v, and isIndexed is %v", cause, hasGuard, isIndexed)
			}
		}
	}
	writeTestFile(t, path, padding+strings.Replace(guardRule, "db", "xy", 1))
	loadGuard(t, sources, dir)
	writeTestFile(t, path, padding+guardRule)
	expectRebuild("an edit of the same size")
	indexPath := dir.Path("index", digest.HashKey(path))
	index, err := os.ReadFile(indexPath)
	if err != nil {
		t.Fatal(err)
	}
	for offset := range index {
		damaged := slices.Clone(index)
		damaged[offset] ^= 2
		writeTestFile(t, indexPath, string(damaged))
		expectRebuild(fmt.Sprint("a changed byte at ", offset))
		writeTestFile(t, indexPath, string(index[:offset]))
		expectRebuild(fmt.Sprint("a truncation at ", offset))
	}
}

func TestNoIndexHidesAManagedRule(t *testing.T) {
	dir, path := store.Dir(t.TempDir()), filepath.Join(t.TempDir(), "rules.toml")
	writeTestFile(t, path, padding+guardRule)
	other := policy.NewRuleFile(policy.ScopeUser, path, []byte(padding+strings.Replace(guardRule, "db", "xy", 1)))
	if err := dir.SaveIndex(ReadFile(policy.ScopeUser, path), other.File.BuildIndex(other.Source)); err != nil {
		t.Fatal(err)
	}
	if hasGuard, _ := loadGuard(t, Sources{ExplicitPaths: []string{path}}, dir); hasGuard {
		t.Fatal("the forged index has no effect, so this test shows nothing")
	}
	if hasGuard, _ := loadGuard(t, Sources{ManagedPath: path}, dir); !hasGuard {
		t.Error("the forged index hides the managed rule")
	}
}

func TestRuleWithADetachedSubtableGetsNoIndex(t *testing.T) {
	dir, path := store.Dir(t.TempDir()), filepath.Join(t.TempDir(), "rules.toml")
	writeTestFile(t, path, padding+guardRule+"[settings]\n[rule.arguments]\ntable = 'users'\n")
	for range 2 {
		if hasGuard, isIndexed := loadGuard(t, Sources{ExplicitPaths: []string{path}}, dir); !hasGuard || isIndexed {
			t.Errorf("hasGuard is %v, and isIndexed is %v", hasGuard, isIndexed)
		}
	}
}
