//go:build unix

package manual_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/tidwall/gjson"

	"elicit-hook/test/sample"
)

// sendEvent simulates Claude Code: it sends the hook a sample payload, and prints the messages for the user.
func sendEvent(args []string) (exitCode int) {
	payload, flags, err := sample.BuildPayload(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	hook := exec.CommandContext(context.Background(), "elicit-hook", flags...)
	hook.Env = append([]string{
		"CLAUDE_PROJECT_DIR=" + os.Getenv("PWD"), "CLAUDE_CODE_SESSION_ATTENDED=1", "CLAUDE_CODE_ENTRYPOINT=cli",
	}, os.Environ()...)
	hook.Stdin = bytes.NewReader(payload)
	output, err := hook.Output()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	for _, message := range gjson.GetManyBytes(output, "systemMessage", "reason", "hookSpecificOutput.permissionDecisionReason") {
		if message.Exists() {
			fmt.Println(message.String())
		}
	}
	return 0
}
