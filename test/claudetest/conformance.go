package claudetest

import (
	"fmt"
	"path/filepath"
)

// conformanceSuiteVersion is the release of the MCP conformance suite. Only its prereleases cover 2026-07-28.
const conformanceSuiteVersion = "0.2.0-alpha.12"

// FindConformanceSuite returns the path of the script that runs the MCP conformance suite.
func FindConformanceSuite(t TB) string {
	t.Helper()
	const name = "@modelcontextprotocol/conformance"
	prefix := findInstalledFile(t, "conformance")
	installCommand := fmt.Sprintf("npm install --prefix %s %s@%s", prefix, name, conformanceSuiteVersion)
	return filepath.Join(findPackageInPrefix(t, prefix, name, conformanceSuiteVersion, installCommand), "dist", "index.js")
}

// FindReferenceServer returns the path of the script that runs the MCP project's reference server.
func FindReferenceServer(t TB) string {
	t.Helper()
	return filepath.Join(findPackage(t, "@modelcontextprotocol/server-everything", ReferenceServerVersion), "dist", "index.js")
}
