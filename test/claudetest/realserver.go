package claudetest

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
)

// FindNode returns the path of a Node that is recent enough for the real servers.
func FindNode(t TB) string {
	t.Helper()
	return findInstalledFile(t, "..", "node", "bin", "node")
}

// FindMongod returns the path of MongoDB's database server.
func FindMongod(t TB) string {
	t.Helper()
	return findInstalledFile(t, "..", "mongodb", "bin", "mongod")
}

// FindActionlint returns the path of the linter for GitHub Actions workflows.
func FindActionlint(t TB) string {
	t.Helper()
	return findInstalledFile(t, "..", "actionlint", "bin", "actionlint")
}

// FindServerPackage returns the directory of an npm package that was installed from
// test/recipes/servers/SERVER/package.json. It must be at exactly this version.
func FindServerPackage(t TB, server, name, version string) string {
	t.Helper()
	file := findInstalledFile(t, "servers", server, "node_modules", name, "package.json")
	encoded, err := os.ReadFile(file)
	requireNoError(t, err)
	var manifest struct{ Version string }
	requireNoError(t, json.Unmarshal(encoded, &manifest))
	if manifest.Version != version {
		t.Fatalf("%s is at %s, not %s; run .ci/run to install it again", name, manifest.Version, version)
	}
	return filepath.Dir(file)
}

// FindClientPackage returns the directory of the npm package name, in the prefix that .ci/run creates for client.
// It must be at exactly this version.
func FindClientPackage(t TB, client, name, version string) string {
	t.Helper()
	return findPackageInPrefix(t, findInstalledFile(t, "clients", client), name, version, ".ci/run")
}

// findInstalledFile returns the absolute path of a file that .ci/run installs.
// elements is its path relative to the npm prefix.
func findInstalledFile(t TB, elements ...string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(getNPMPrefix(t), filepath.Join(elements...)))
	requireNoError(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; .ci/run installs it", err)
	}
	return path
}

// RequireLoopbackOnly fails if any network interface other than loopback is up.
func RequireLoopbackOnly(t TB) {
	t.Helper()
	interfaces, err := net.Interfaces()
	requireNoError(t, err)
	for _, networkInterface := range interfaces {
		if networkInterface.Flags&net.FlagUp != 0 && networkInterface.Flags&net.FlagLoopback == 0 {
			t.Fatalf("network interface %s is up; run the command under test/claudetest/isolated", networkInterface.Name)
		}
	}
}
