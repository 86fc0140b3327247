// Package gobuild compiles programs with the flags that install.sh uses.
package gobuild

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Product is the package of the program that ships.
const Product = "./cmd/elicit-hook"

// Native names this machine's system.
const Native = runtime.GOOS + "/" + runtime.GOARCH

// A Tree is a copy of the source.
type Tree struct {
	Root string
	// Commit is empty outside a git checkout.
	Commit string
}

// Find returns the tree around the working directory.
func Find() (Tree, error) {
	output, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return Tree{}, fmt.Errorf("go env: %w", err)
	}
	module := strings.TrimSpace(string(output))
	if filepath.Base(module) != "go.mod" {
		return Tree{}, errors.New("there is no go.mod here; run it in elicit-hook's source")
	}
	t := Tree{Root: filepath.Dir(module)}
	if _, err := os.Stat(filepath.Join(t.Root, ".git")); err == nil {
		output, _ = exec.Command("git", "-C", t.Root, "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*").Output() // git is optional
		t.Commit = strings.TrimSpace(string(output))
	}
	return t, nil
}

// Build writes a static, stripped binary for this machine.
func (t Tree) Build(pkg, output string) error {
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X main.commit="+t.Commit, "-o", output, pkg)
	cmd.Dir = t.Root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
	}
	return nil
}
