package mongodb_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"elicit-hook/test/claudetest"
)

const recipeDir = "../../../examples/recipes/mongodb/"

func TestRecipePassesAStrictCheckAndItsCases(t *testing.T) {
	dir := t.TempDir()
	program := claudetest.BuildProgram(t, dir, "elicit-hook/cmd/elicit-hook")
	for _, args := range [][]string{
		{"check", "--strict", "--rules", resolvePath(t, recipeDir+"rules.toml")},
		{"test", resolvePath(t, recipeDir+"cases.toml")},
	} {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + dir}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", args[0], err, output)
		}
	}
}

// resolvePath returns the absolute path of name. It stats the file, so that an
// edit invalidates a cached test result.
func resolvePath(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(name)
	requireNoError(t, err)
	_, err = os.Stat(path)
	requireNoError(t, err)
	return path
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
