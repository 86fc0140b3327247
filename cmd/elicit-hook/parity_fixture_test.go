//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
)

// A parityFixture is a home, a project and a state directory.
type parityFixture struct {
	t   *testing.T
	dir string
	env []string
	// logOffset is where the records of the current case start.
	logOffset int
}

func newParityFixture(t *testing.T, env map[string]string) *parityFixture {
	f := &parityFixture{t: t, dir: fsutil.ResolveSymlinks(t.TempDir())}
	f.env = []string{
		"WORK=" + f.dir, "HOME=" + f.getPath("home"), "ELICIT_HOOK_STATE=" + f.getPath("state"), "PATH=" + os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0", "GOMAXPROCS=1", // both shorten a short process
	}
	for name, value := range env {
		f.env = append(f.env, name+"="+value)
	}
	requireNoTestError(t, os.Mkdir(f.getPath("app"), 0o700))
	return f
}

// loadCase replaces the rules and the state by those of c.
func (f *parityFixture) loadCase(c parityCase) {
	t := f.t
	f.resetState()
	const projectFile = "app/.claude/elicit-hook.toml"
	for name, ruleText := range map[string]string{"etc/rules.toml": c.Managed, projectFile: c.Project, "home/.claude/elicit-hook.toml": c.User} {
		requireNoTestError(t, fsutil.RemoveIfExists(f.getPath(name)))
		if ruleText != "" {
			f.writeRules(name, ruleText, c.UsageCounts)
		}
	}
	if c.Project != "" && !c.Untrusted {
		_ = f.newCommand("trust", "--yes").Run() // it fails for a broken file, as some cases have
	}
	if c.LastGood {
		f.writeFile(projectFile, "# This version is not trusted.\n")
	}
	if c.AuditFailure {
		requireNoTestError(t, os.RemoveAll(f.getPath("state/audit")))
		f.writeFile("state/audit", "a file in place of the log's directory")
	}
}

// resetState keeps only the log, to which a proxy may still be adding the outcome of the previous case.
func (f *parityFixture) resetState() {
	requireNoTestError(f.t, fsutil.RemoveIfExists(f.getPath("approver-runs")))
	f.logOffset = bytes.LastIndexByte(f.readLog(), '\n') + 1
	log := store.Dir(f.getPath("state")).Log()
	paths, _ := filepath.Glob(f.getPath("state/*")) // the pattern is valid
	for _, path := range paths {
		if path != log.Dir && path != log.HeadPath && path != f.getPath("state/lock") {
			_ = os.RemoveAll(path) // it fails only where a worker is still storing names or a session's files, which decide nothing
		}
	}
}

func (f *parityFixture) readLog() []byte {
	log, _ := os.ReadFile(f.getPath("state/audit/000000000001.jsonl")) // it is missing if nothing was logged
	return log
}

func (f *parityFixture) getPath(name string) string { return filepath.Join(f.dir, name) }

func (f *parityFixture) writeFile(name, content string) {
	requireNoTestError(f.t, os.MkdirAll(filepath.Dir(f.getPath(name)), 0o700))
	requireNoTestError(f.t, os.WriteFile(f.getPath(name), []byte(content), 0o600))
}

// writeRules writes a rule file whose approvers run approver.sh, and the rate counters of its rules. A negative count is unreadable.
func (f *parityFixture) writeRules(name, ruleText string, usageCounts map[string]int) {
	ruleText = strings.ReplaceAll(ruleText, `command = [`, fmt.Sprintf(`command = ["sh", %q, `, f.getPath("approver.sh")))
	f.writeFile(name, ruleText)
	if usageCounts == nil {
		return
	}
	ruleFile := policy.NewRuleFile(policy.ScopeUser, f.getPath(name), []byte(ruleText))
	for _, rule := range ruleFile.File.Rules() {
		key := policy.RuleRef{RuleFile: ruleFile, Rule: rule}.Key()
		if usageCounts[rule.Name] < 0 {
			f.writeFile("state/limits/"+key, "not JSON")
		}
		for range usageCounts[rule.Name] {
			_, err := store.Dir(f.getPath("state")).IncrementCounter(key, time.Hour, time.Now(), store.UsageKey{})
			requireNoTestError(f.t, err)
		}
	}
}

// writeApprovers writes approver.sh. replies is keyed by approver, or by approver and tool; the pattern * takes any.
func (f *parityFixture) writeApprovers(replies map[string]parityAnswer) {
	script := fmt.Sprintf("read -r input\necho \"$1\" >>%q\ncase \"$1 $input\" in\n", f.getPath("approver-runs"))
	for key, reply := range replies {
		pattern := key + "*"
		if approver, tool, hasTool := strings.Cut(key, " "); hasTool {
			pattern = fmt.Sprintf(`%s*'"name":"%s"'*`, approver, tool)
		}
		script += fmt.Sprintf("%s) echo '%s' ;;\n", pattern, encodeTestJSON(f.t, reply)) // the action "fail" is an invalid reply
	}
	f.writeFile("approver.sh", script+"esac\n")
}

// newCommand returns elicit-hook as TestMain installs it, which differs from a build only in the path of the managed files.
func (f *parityFixture) newCommand(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.t.Context(), "elicit-hook", args...)
	cmd.Dir = f.getPath("app")
	cmd.Env = f.env
	return cmd
}

// listSideEffects returns the approvers that ran, and the decisions in the log.
func (f *parityFixture) listSideEffects() []string {
	runs, _ := os.ReadFile(f.getPath("approver-runs")) // it is missing if none ran
	effects := []string{fmt.Sprintf("approvers: %s", bytes.Fields(runs))}
	for line := range strings.Lines(string(f.readLog()[f.logOffset:])) {
		if slices.Contains([]string{"call", "request", "result"}, gjson.Get(line, "event").Str) {
			effects = append(effects, "record: "+gjson.Get(line, `{event,server,action,by,rule,code,problem,tool.name,"overrode":overrode.by}`).Raw)
		}
	}
	return effects
}
