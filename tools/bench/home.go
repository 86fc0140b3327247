package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"elicit-hook/internal/audit"
)

const (
	userRules      = ".claude/elicit-hook.toml"
	projectDir     = "project"
	stateDir       = ".local/state/elicit-hook"
	releaseVersion = "2.4.0"
)

// A home is a scratch home directory, with a project in it.
type home struct {
	*bench
	root string
	// startDir is the directory where Claude Code was started.
	startDir string
}

func (b *bench) newHome() home {
	root, err := os.MkdirTemp(b.scratch, "home")
	b.requireNoError(err)
	h := home{b, root, projectDir}
	b.requireNoError(os.Mkdir(h.resolvePath(projectDir), 0o700))
	return h
}

func (b *bench) newHomeWithRules(rules string) home { return b.newHome().writeFile(userRules, rules) }

// withNestedStartDir makes the project a repository, and starts some directories below its root.
func (h home) withNestedStartDir(depth int) home {
	h.writeFile(projectDir+"/.git/HEAD", "")
	h.startDir = projectDir + strings.Repeat("/directory", depth)
	h.requireNoError(os.MkdirAll(h.resolvePath(h.startDir), 0o700))
	return h
}

func (h home) resolvePath(name string) string { return filepath.Join(h.root, name) }

func (h home) writeFile(name, content string) home {
	h.requireNoError(os.MkdirAll(filepath.Dir(h.resolvePath(name)), 0o700))
	h.requireNoError(os.WriteFile(h.resolvePath(name), []byte(content), 0o600))
	return h
}

// buildEnv takes nothing from that of the benchmark.
func (h home) buildEnv() []string {
	return []string{
		"HOME=" + h.root, "PATH=/usr/bin:/bin", "LANG=C.UTF-8",
		"CLAUDE_PROJECT_DIR=" + h.resolvePath(h.startDir), "CLAUDE_PID=4242", "RELEASE_VERSION=" + releaseVersion,
	}
}

func (h home) listSegments() []string {
	segments, err := audit.NewLog(h.resolvePath(stateDir)).ListSegments()
	h.requireNoError(err)
	return segments
}

// readLastRecord returns the zero record if the log is empty.
func (h home) readLastRecord() (record audit.Record) {
	const maxRecordBytes = 64 << 10
	segments := h.listSegments()
	if len(segments) == 0 {
		return record
	}
	f, err := os.Open(segments[len(segments)-1])
	h.requireNoError(err)
	defer f.Close()
	info, err := f.Stat()
	h.requireNoError(err)
	tail := make([]byte, min(info.Size(), maxRecordBytes))
	_, err = f.ReadAt(tail, info.Size()-int64(len(tail)))
	h.requireNoError(err)
	tail = bytes.TrimSpace(tail)
	h.requireNoError(json.Unmarshal(tail[bytes.LastIndexByte(tail, '\n')+1:], &record))
	return record
}
