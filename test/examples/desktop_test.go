package examples_test

import (
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

func TestAPendingFormSendsAConstantDesktopNotification(t *testing.T) {
	for program, arguments := range map[string]string{
		"notify-send": `[--][Claude Code][An MCP server is waiting for your answer.]`,
		"osascript":   `[-e][display notification "An MCP server is waiting for your answer." with title "Claude Code"]`,
	} {
		t.Run(program, func(t *testing.T) {
			f := newFixture(t)
			f.addProgram(program, "")
			f.sendForm("tracker", injectionMessage)

			claudetest.WaitUntil(func() bool { return strings.HasSuffix(f.readCommandLines(), "\n") })
			if actual, expected := f.readCommandLines(), "["+program+"]"+arguments+"\n"; actual != expected {
				t.Errorf("the script ran\n%swant\n%s", actual, expected)
			}
		})
	}
}

func TestAMissingDesktopProgramIsLogged(t *testing.T) {
	f := newFixture(t)
	f.sendForm("tracker", "Go on?")
	expectContainsAll(t, f.waitForRecord("--event", "error").Reason, "notify 2 failed for record 1")
}
