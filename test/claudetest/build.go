package claudetest

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// compiledPrograms caches a func() ([]byte, error) per import path, so that a test
// binary links each command once.
var compiledPrograms sync.Map

// BuildProgram builds the command importPath into dir, and returns the path of the
// executable. It does not need Claude Code.
func BuildProgram(t TB, dir, importPath string) string {
	t.Helper()
	compileOnce, _ := compiledPrograms.LoadOrStore(importPath, sync.OnceValues(func() ([]byte, error) { return compileProgram(importPath) }))
	code, err := compileOnce.(func() ([]byte, error))()
	requireNoError(t, err)
	program := filepath.Join(dir, path.Base(importPath))
	WriteProgram(t, program, code)
	return program
}

// WriteProgram writes an executable file. It holds syscall.ForkLock, because a child
// that inherited the open descriptor would make exec fail with ETXTBSY.
func WriteProgram(t TB, name string, code []byte) {
	t.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	requireNoError(t, os.WriteFile(name, code, 0o700))
}

func compileProgram(importPath string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "build")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "program")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, importPath).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build %s: %w\n%s", importPath, err, output)
	}
	if err := RegisterSourceDependencies(importPath); err != nil {
		return nil, err
	}
	return os.ReadFile(program)
}

// RegisterSourceDependencies reads the directories of the packages that importPath depends on,
// so that `go test` invalidates its cached result when they change. That works only during a test, not in TestMain.
func RegisterSourceDependencies(importPath string) error {
	const moduleDirsTemplate = "{{if and .Module .Module.Main}}{{.Dir}}{{end}}"
	dirs, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", moduleDirsTemplate, importPath).Output()
	if err != nil {
		return fmt.Errorf("go list %s: %w", importPath, err)
	}
	for dir := range strings.Lines(string(dirs)) {
		if _, err := os.ReadDir(strings.TrimSuffix(dir, "\n")); err != nil {
			return err
		}
	}
	return nil
}
