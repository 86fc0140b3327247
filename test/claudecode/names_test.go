//go:build integration

package claudecode_test

import (
	"strings"
	"testing"

	"elicit-hook/test/claudetest/scripted"
)

func TestAMisspeltToolIsReportedOnce(t *testing.T) {
	const notice = `"drop_tabel"`
	f := newInstalledFixture(t, "[[rule]]\non = 'call'\nserver = 'db'\ntool = 'drop_tabel'\naction = 'decline'\n")
	server := f.AddScriptedServer("db", scripted.Script{Tools: []scripted.Tool{{Name: "drop_table"}}})
	term := f.StartTerminal()
	for range 2 {
		term.StartTurn(server.NewCall("drop_table", nil))
		term.WaitForTurnEnd()
		term.WaitForText(notice)
	}

	if screen := term.CaptureScreen(); strings.Count(screen, notice) != 1 || !strings.Contains(screen, `"drop_table"?`) {
		t.Errorf("expected one notice that proposes drop_table:\n%s", screen)
	}
}
