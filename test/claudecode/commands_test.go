//go:build integration

package claudecode_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestAnExternalApproversAcceptReachesTheServerHeadless(t *testing.T) {
	f := newInstalledFixture(t, "")
	f.setRules(fmt.Sprintf(`
[[rule]]
name    = "outside"
server  = "desk"
action  = "delegate"
command = [%q]
`, f.resolveRepoPath("examples/commands/approve.sh")))
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Tool struct{ Input struct{ Version string } }
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Errorf("the service cannot read the request: %v", err)
		}
		_, _ = io.WriteString(w, `{"action":"accept","approver":"on-call","reason":"planned","content":{"channel":"beta","version":"`+
			request.Tool.Input.Version+`"}}`)
	}))
	defer service.Close()
	f.Env["APPROVER_URL"], f.Env["APPROVER_TOKEN"] = service.URL, "placeholder"
	releaseServer := f.addReleaseServer()
	f.RunTurn(releaseServer.NewCall("publish", map[string]any{"version": "2.4.0"}))

	f.expectReplies(releaseServer, betaReply)
	log := f.expectLog("request accept by delegate outside")
	f.expectEqual("the approver", log[0].Approver, "on-call")
	f.expectEqual("the reason", log[0].Reason, "planned")
}

// The command blocks until the test removes lockPath, which is after the client has exited.
func TestASlowNotificationDoesNotBlockAndOutlivesTheClient(t *testing.T) {
	f := newInstalledFixture(t, betaRule+`
[[notify]]
command = ["sh", "-c", "cd; while [ -e hold ]; do sleep 0.1; done; cat > partial && mv partial delivered"]
timeout = "5m"
`)
	lockPath, deliveredPath := filepath.Join(f.HomeDir, "hold"), filepath.Join(f.HomeDir, "delivered")
	isDelivered := func() bool {
		_, err := os.Stat(deliveredPath)
		return err == nil
	}
	f.WriteFile(lockPath, "")

	f.expectBetaPublished()
	if isDelivered() {
		t.Fatal("the notification did not wait for the test")
	}
	f.requireNoError(os.Remove(lockPath))
	f.waitUntil("the notification", isDelivered)

	f.expectLog("request accept by rule beta")
	f.expectEqual("the notification's input", f.readFile(deliveredPath), f.runHook("log", "--format", "json", "--event", "request"))
}
