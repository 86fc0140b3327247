//go:build linux && integration

package stress

import (
	"os"
	"slices"
	"testing"
)

func openBrokenPipe(t *testing.T) *os.File {
	r, w, err := os.Pipe()
	requireNoError(t, err)
	requireNoError(t, r.Close())
	return w
}

func TestAnswerThatCannotBePrintedIsLogged(t *testing.T) {
	t.Parallel()
	fullDevice, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	requireNoError(t, err)
	for _, stdout := range []*os.File{openBrokenPipe(t), fullDevice} {
		fx := newFixture(t, deskRules)
		cmd := fx.newCommand(buildRequest("unheard"))
		cmd.Stdout = stdout
		fx.runCommand(cmd, func() { stdout.Close() }).expectExitCode(1).expectOutput("could not be printed")
		if !slices.ContainsFunc(fx.readLog(), func(r record) bool { return r.Event == "error" && r.Request == 1 }) {
			t.Errorf("the log does not say that its accept never reached %s", stdout.Name())
		}
		fx.expectConsistentLog()
	}
}

// A file that took the number of a closed stream would get the answer written into it.
func TestClosedStreamsDamageNothing(t *testing.T) {
	t.Parallel()
	for redirection, exitCode := range map[string]int{">&-": 0, ">&- 2>&-": 0, "<&-": 1} {
		fx := newFixture(t, deskRules)
		fx.withWrapper("sh", "-c", `exec "$0" `+redirection).run(buildRequest("unheard")).expectExitCode(exitCode)
		fx.expectConsistentLog()
	}
}
