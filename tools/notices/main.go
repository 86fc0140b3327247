// Command notices writes the licence texts of Go and of each module that a binary links.
package main

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: go run ./tools/notices BINARY OUTPUT")
	}
	binary, output := args[0], args[1]
	dependencies, err := listDependencies(binary)
	if err != nil {
		return err
	}
	notices := []byte("elicit-hook includes the software below, each under the terms that follow its name.\n")
	for _, d := range dependencies {
		notice, err := d.readNotice()
		if err != nil {
			return err
		}
		notices = append(notices, notice...)
	}
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	return os.WriteFile(output, notices, 0o644)
}

// A dependency is Go or a module, with the directory of its source.
type dependency struct{ name, dir string }

func listDependencies(binary string) ([]dependency, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	goRoot, err := runGo("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	dependencies := []dependency{{"Go " + strings.TrimPrefix(info.GoVersion, "go"), goRoot}}
	for _, module := range info.Deps {
		dir, err := runGo("list", "-m", "-f", "{{.Dir}}", module.Path)
		if err != nil {
			return nil, err
		}
		dependencies = append(dependencies, dependency{module.Path + " " + module.Version, dir})
	}
	return dependencies, nil
}

func runGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(bytes.TrimSpace(output)), nil
}

// readNotice returns the part's licence, and any notice or patent grant beside it.
func (d dependency) readNotice() ([]byte, error) {
	licensePattern := regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)`)
	noticePattern := regexp.MustCompile(`(?i)^(notice|patents)`)
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, err)
	}
	var notice []byte
	hasLicense := false
	for _, entry := range entries {
		name := entry.Name()
		isLegal := licensePattern.MatchString(name) || noticePattern.MatchString(name)
		if !isLegal || entry.IsDir() || filepath.Ext(name) == ".go" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(d.dir, name))
		if err != nil {
			return nil, err
		}
		notice = fmt.Appendf(notice, "\n==== %s: %s\n\n%s\n", d.name, name, bytes.TrimRight(text, "\r\n"))
		hasLicense = hasLicense || licensePattern.MatchString(name)
	}
	if !hasLicense {
		return nil, fmt.Errorf("%s has no licence file in %s; use a copy that has one, or drop it", d.name, d.dir)
	}
	return notice, nil
}
