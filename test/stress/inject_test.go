//go:build linux && integration

package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A leading ? lets strace pass over a call that the architecture does not have.
var (
	writingCalls = []string{"openat", "write", "pwrite64", "fsync", "?renameat,?renameat2", "mkdirat", "flock"}
	readingCalls = []string{"openat", "read", "fstat,?newfstatat"}
)

const (
	ioError    = "error=EIO"
	killSignal = "signal=KILL"
)

// runTraced runs the hook under strace, and returns the calls with the paths of their files.
func (fx fixture) runTraced(stdin string, options ...string) (processResult, string) {
	path := filepath.Join(fx.root, "trace")
	result := fx.withWrapper("strace", append([]string{"-f", "-qq", "-y", "-o", path}, options...)...).run(stdin)
	trace, err := os.ReadFile(path)
	if err != nil || len(trace) == 0 && strings.Contains(result.stderr, "strace:") {
		fx.t.Fatalf("strace does not work here: %v", result)
	}
	return result, string(trace)
}

var injectedCallPattern = regexp.MustCompile(`(?m)^.*\(INJECTED\)$`)

// An injection is a fault to inject into the hook's handling of one payload.
type injection struct {
	calls        []string
	fault, stdin string
	prepare      func(*testing.T) fixture
	// check gets the outcome, and after an error, the call that failed.
	check func(fx fixture, result processResult, call string)
}

// run injects the fault into the first system call of each kind, then on a new fixture the second, and so on.
// Only faultinject is locked to one thread, so only there is every call reached.
func (i injection) run(t *testing.T) {
	requireProgram(t, "strace")
	for _, program := range []string{"faultinject", "elicit-hook"}[:selectSize(1, 2)] {
		injectionCount := 0
		for _, call := range i.calls {
			for n, wasInjected := 1, true; wasInjected; n++ {
				wasInjected = false
				t.Run(fmt.Sprintf("%s %s %d", program, call, n), func(t *testing.T) {
					fx := i.prepare(t)
					hook := fx.withFaultInjection(0)
					hook.program = program
					result, trace := hook.runTraced(i.stdin, "-e", "trace="+call, "-e", fmt.Sprintf("inject=%s:%s:when=%d", call, i.fault, n))
					failedCall := injectedCallPattern.FindString(trace)
					wasKilledByFault := i.fault == killSignal && result.exitCode == killedExitCode
					wasInjected = failedCall != "" || wasKilledByFault
					if wasInjected {
						injectionCount++
					}
					// The Go runtime aborts if it cannot wake its own poller.
					if i.fault != killSignal && result.exitCode == killedExitCode && !strings.Contains(trace, "eventfd") {
						t.Errorf("crashed: %v", result)
					}
					i.check(fx, result, failedCall)
					if t.Failed() {
						t.Log(trace)
					}
				})
			}
		}
		if injectionCount == 0 {
			t.Errorf("no fault was injected into %s", program)
		}
	}
}

const limitedRules = deskRules + `limit = { count = 100, per = "1h" }`

var initialLogStates = []struct {
	name    string
	prepare func(*testing.T) fixture
}{
	{"first run", func(t *testing.T) fixture { return newFixture(t, limitedRules) }},
	{"after a torn write", func(t *testing.T) fixture {
		fx := newFixture(t, limitedRules)
		fx.run(buildRequest("first")).expectAction(accept)
		fx.withLogGrowthLimit(100).run(buildRequest("torn")).expectAction(cancel)
		return fx
	}},
}

func TestNoRecordNoApprovalWhicheverCallFails(t *testing.T) {
	for _, logState := range initialLogStates {
		for _, fault := range []string{ioError, killSignal} {
			calls := writingCalls
			if !*isFullSize && (fault == killSignal || logState.name != "first run") {
				calls = []string{"write", "pwrite64"}
			}
			t.Run(logState.name+" "+fault, func(t *testing.T) {
				t.Parallel()
				requireProgram(t, "prlimit")
				injection{calls, fault, buildRequest("Ship it?"), logState.prepare, checkAfterFault}.run(t)
			})
		}
	}
}

func checkAfterFault(fx fixture, result processResult, call string) {
	if result.parseAction() == accept {
		if strings.Contains(call, ".jsonl>") && !strings.Contains(call, "openat") {
			fx.t.Errorf("accepted although the record failed: %s", call)
		}
		fx.expectConsistentLog("Ship it?")
		return
	}
	if result.exitCode != killedExitCode && result.stderr == "" {
		fx.t.Errorf("failed without a message: %s", call)
	}
	if result.exitCode == 0 {
		fx.run(postToolUse).expectOutput("systemMessage")
	}
	fx.expectConsistentLog()
}

func TestRecordIsSyncedBeforeTheAcceptIsPrinted(t *testing.T) {
	result, trace := newFixture(t, deskRules).runTraced(buildRequest("Ship it?"), "-e", "trace=write,fsync,fdatasync")
	result.expectAction(accept)
	if !regexp.MustCompile(`(?s)write\(\d+<[^>]*\.jsonl>.*sync\(\d+<[^>]*\.jsonl>.*write\(1<`).MatchString(trace) {
		t.Errorf("expected a write to the log, its sync, and then the answer:\n%s", trace)
	}
}

// In each case a condition blocks an accept. An I/O error that hides the condition must not allow the accept.
func TestNoFailureOverridesARefusal(t *testing.T) {
	t.Run("in another file", func(t *testing.T) {
		t.Parallel()
		injection{readingCalls, ioError, buildRequest(refusedMessage), func(t *testing.T) fixture {
			fx := newFixture(t, acceptRule)
			fx.writeFile(fx.projectRulesPath(), deskRules)
			return fx
		}, expectNoAccept}.run(t)
	})
	t.Run("for a call that is being opened", func(t *testing.T) {
		t.Parallel()
		injection{writingCalls, ioError, buildToolEvent("PreToolUse", "second", `{"env":"prod"}`), func(t *testing.T) fixture {
			fx := newFixture(t, acceptRule+`when = '.tool.input.env == "staging"'`)
			fx.run(buildToolEvent("PreToolUse", "first", `{"env":"staging"}`)).expectAction(noAction)
			return fx
		}, func(fx fixture, result processResult, call string) {
			isDenied := strings.Contains(result.stdout, `"permissionDecision":"deny"`) // so it cannot raise the form
			if result.exitCode != killedExitCode && !isDenied {
				expectNoAccept(fx, fx.run(buildRequest("Ship it?")), call)
			}
		}}.run(t)
	})
}

func expectNoAccept(fx fixture, result processResult, call string) {
	if result.parseAction() == accept {
		fx.t.Errorf("accepted after %s", call)
	}
}
