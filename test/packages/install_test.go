//go:build linux && integration

package packages

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

const versionRule = `
[[rule]]
name    = "next-version"
server  = "desk"
action  = "accept"
content = { version = "2.4.0" }
`

// A fixture is a client that has a server with one form, and no copy of the hook.
type fixture struct {
	*claudetest.Client
	t           *testing.T
	server      *claudetest.ScriptedServer
	publishCall claudetest.Call
}

func newFixture(t *testing.T, rules string) *fixture {
	t.Helper()
	t.Parallel()
	getDistDir(t)
	client := claudetest.New(t)
	client.WriteFile(filepath.Join(client.HomeDir, ".claude", "elicit-hook.toml"), rules)
	form := scripted.NewFormRequest("Publish?", `{"type":"object","properties":{"version":{"type":"string"}},"required":["version"]}`)
	server := client.AddScriptedServer("desk", scripted.Script{Tools: []scripted.Tool{{Name: "publish", Requests: []scripted.Request{form}}}})
	return &fixture{Client: client, t: t, server: server, publishCall: server.NewCall("publish", nil)}
}

// expectAccepted checks that the server got so many replies, each an accept of version 2.4.0.
func (f *fixture) expectAccepted(expectedCount int) {
	f.t.Helper()
	replies := f.server.ReadReplies()
	if len(replies) != expectedCount {
		f.t.Fatalf("the server got %+v, expected %d replies", replies, expectedCount)
	}
	for _, reply := range replies {
		if reply.Action != "accept" || reply.Content["version"] != "2.4.0" {
			f.t.Errorf("the server got %+v", reply)
		}
	}
}

func TestAnArchiveInstallsAndAnswers(t *testing.T) {
	f := newFixture(t, versionRule)
	dir := extractArchive(t, findProgramArchive(t, nativePlatform), filepath.Join(f.HomeDir, "my downloads"))
	f.RunCommand(filepath.Join(dir, "install.sh"))
	requireNoError(t, os.RemoveAll(dir))

	f.RunTurn(f.publishCall)
	f.expectAccepted(1)
	expectContains(t, f.RunCommand(filepath.Join(f.HomeDir, ".local", "bin", "elicit-hook"), "log"), "next-version")
}

// debWrapperScript wraps claude. It installs the deb on tmpfs overlays in a private mount namespace.
const debWrapperScript = `#!/bin/sh
exec unshare --mount --propagation private sh -euc '
mount -t tmpfs tmpfs "$OVERLAY_DIR"
for top in etc usr var; do
	mkdir "$OVERLAY_DIR/$top" "$OVERLAY_DIR/$top.work"
	mount -t overlay overlay -o "lowerdir=/$top,upperdir=$OVERLAY_DIR/$top,workdir=$OVERLAY_DIR/$top.work" "/$top"
done
PATH=$PATH:/usr/sbin:/sbin
dpkg --install "$DEB"
elicit-hook install
elicit-hook doctor
claude "$@"
elicit-hook log >"$HOME/log"
dpkg --purge elicit-hook
test ! -e /usr/bin/elicit-hook
' sh "$@"
`

func TestTheDebInstallsAndAnswers(t *testing.T) {
	f := newFixture(t, versionRule)
	if os.Geteuid() != 0 {
		t.Fatal("cannot mount an overlay on /usr; run the test as root")
	}
	f.Env["DEB"] = findArtifact(t, "*_"+runtime.GOARCH+".deb")
	f.Env["OVERLAY_DIR"] = t.TempDir()
	wrapper := filepath.Join(f.HomeDir, "with-deb")
	claudetest.WriteProgram(t, wrapper, []byte(debWrapperScript))

	_, err := f.RunWithWrapper(wrapper, f.publishCall)
	requireNoError(t, err)
	f.expectAccepted(1)
	expectContains(t, readFile(t, f.HomeDir, "log"), "next-version")
	expectContains(t, readFile(t, f.HomeDir, ".claude", "settings.json"), `"`+packageBinary+`"`)
}
