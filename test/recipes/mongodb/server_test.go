//go:build integration

package mongodb_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

// startedMessage is what the server logs once its code is loaded.
const startedMessage = "Telemetry is disabled."

func findServerPackage(t *testing.T) string {
	t.Helper()
	return claudetest.FindServerPackage(t, "mongodb", "mongodb-mcp-server", "3.3.0")
}

func startServer(t *testing.T, c cluster) *recipetest.StdioServer {
	t.Helper()
	// Without its native addons the server does not look for a Docker daemon.
	cmd := exec.Command(claudetest.FindNode(t), "--no-addons", filepath.Join(findServerPackage(t), "dist", "esm", "index.js"))
	cmd.Env = []string{
		"HOME=" + t.TempDir(),
		"PATH=/usr/bin:/bin",
		"DO_NOT_TRACK=1",
		"MDB_MCP_TELEMETRY=disabled",
		"MDB_MCP_LOGGERS=stderr",
		"MDB_MCP_CONNECTION_STRING=" + c.uri,
	}
	return recipetest.StartStdioServer(t, cmd)
}
