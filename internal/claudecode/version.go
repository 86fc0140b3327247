package claudecode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ProgramName is Claude Code's name on PATH.
const ProgramName = "claude"

// ClientName is Claude Code's name in the log.
const ClientName = "claude-code"

// MinVersion is the oldest supported Claude Code. It is the first that implements "onFailure".
const MinVersion Version = "2.1.295"

// ErrNotInstalled means that there is no Claude Code on PATH. An editor or a desktop app may still have its own.
var ErrNotInstalled = errors.New(ProgramName + " is not on PATH")

// Version is a release of Claude Code, such as 2.1.361.
type Version string

// Before reports whether v is an earlier release than other.
func (v Version) Before(other Version) bool {
	return slices.Compare(v.parseNumbers(), other.parseNumbers()) < 0
}

// parseNumbers returns the version's three numbers, or nil if it does not start with three.
func (v Version) parseNumbers() []int {
	var major, minor, patch int
	if _, err := fmt.Sscanf(string(v), "%d.%d.%d", &major, &minor, &patch); err != nil {
		return nil
	}
	return []int{major, minor, patch}
}

// GetInstalledVersion asks the Claude Code on PATH for its version. If there is none, the error is ErrNotInstalled.
func GetInstalledVersion() (Version, error) {
	path, err := exec.LookPath(ProgramName)
	if err != nil {
		return "", ErrNotInstalled
	}
	const timeout = 10 * time.Second
	ctx, cancel := context.WithTimeoutCause(context.Background(), timeout, fmt.Errorf("timed out after %s", timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.WaitDelay = time.Second // a wrapper's child may hold the output open
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("`%s --version` failed: %w", path, cmp.Or(context.Cause(ctx), err))
	}
	// A wrapper may print lines of its own, with other programs' versions.
	for line := range strings.Lines(string(output)) {
		version, _, found := strings.Cut(strings.TrimSpace(line), " (Claude Code)")
		if found && Version(version).parseNumbers() != nil {
			return Version(version), nil
		}
	}
	return "", fmt.Errorf("`%s --version` printed no version of Claude Code", path)
}
