//go:build integration

package claudecode_test

import "testing"

func TestARefusedResultCarriesNoTypedValues(t *testing.T) {
	const rules = `rule = [
  { on = "result", server = "desk", when = '.content.channel == "beta"', action = "cancel" },
  { on = "result", server = "desk", when = '.content.channel == "stable"', action = "decline" },
]`
	runOnEachVersion(t, rules, func(f *fixture) {
		releaseServer := f.addReleaseServer()
		term := f.StartTerminal()
		publishInDialog(term, releaseServer, "7.0.1", betaKeys)
		publishInDialog(term, releaseServer, "7.0.2", stableKeys)

		f.expectReplies(releaseServer, hookCancelReply, "decline")
	})
}
