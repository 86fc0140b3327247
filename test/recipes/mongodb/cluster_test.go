//go:build integration

package mongodb_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

// seedData is the content of a cluster after loadSeedData.
var seedData = []string{
	"app.drafts [drafts]", "app.orders [orders]",
	"app_dev.drafts [drafts]", "app_dev.orders [orders]",
	"app_test.drafts [drafts]", "app_test.orders [orders]",
}

// A cluster is a real mongod on loopback.
type cluster struct {
	uri string
}

// startCluster returns at once, as MongoDB's driver waits for the cluster.
func startCluster(t *testing.T) cluster {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	requireNoError(t, listener.Close())

	mongod := exec.Command(claudetest.FindMongod(t), "--dbpath", t.TempDir(), "--bind_ip", "127.0.0.1", "--port", port,
		"--nounixsocket", "--wiredTigerCacheSizeGB", "0.25")
	startProcess(t, mongod)
	return cluster{uri: "mongodb://127.0.0.1:" + port + "/?directConnection=true"}
}

func (c cluster) loadSeedData(t *testing.T) {
	t.Helper()
	c.runDataScript(t, "seed")
}

// expectData compares all collections of the cluster with expected.
func (c cluster) expectData(t *testing.T, expected ...string) {
	t.Helper()
	actual := strings.TrimSpace(c.runDataScript(t, "list"))
	if lines := strings.Join(expected, "\n"); actual != lines {
		t.Errorf("the cluster contains:\n%s\nexpected:\n%s", actual, lines)
	}
}

// runDataScript uses the driver that was installed with the MCP server.
func (c cluster) runDataScript(t *testing.T, subcommand string) string {
	t.Helper()
	cmd := exec.Command(claudetest.FindNode(t), resolvePath(t, "testdata/data.cjs"), subcommand, c.uri)
	cmd.Env = []string{"NODE_PATH=" + filepath.Dir(findServerPackage(t))}
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	requireNoError(t, err)
	return string(output)
}

// startProcess runs a program until the test ends.
func startProcess(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	requireNoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}
