//go:build unix && integration

package install

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestArchiveInstallsWithoutGo(t *testing.T) {
	f := newArchiveFixture(t)
	f.expectContains(f.runInstallScript(0), "/elicit always")
	f.expectRecordCount(defaultStateDir, 0)
	f.addRule(rulesFile)
	f.expectAnswer()
	f.expectRecordCount(defaultStateDir, 1)
	f.expectFiles(".local/bin/*", installedBinary)
}

func TestTheScriptPrintsTheInstalledVersion(t *testing.T) {
	f := newArchiveFixture(t)
	output := f.runInstallScript(0, "--no-hook")
	version := strings.TrimSpace(f.runCommand(f.resolvePath(installedBinary), "--version"))
	f.expectContains(output, "Installed "+version+" as ")
}

func TestPrefixMayBeRelative(t *testing.T) {
	f := newArchiveFixture(t)
	f.env = append(f.env, "PREFIX=my tools")
	f.expectContains(f.runInstallScript(0), `export PATH="`+f.resolvePath("my tools/bin")+`:$PATH"`)
	f.expectEqual("the hook", f.newHookCommand().Path, f.resolvePath("my tools/bin/elicit-hook"))
	f.expectFiles(".local/bin")
	f.addRule(rulesFile)
	f.expectAnswer()
}

func TestThePathHintAppearsOnlyIfTheBinaryIsNotFirstOnPath(t *testing.T) {
	f := newArchiveFixture(t)
	for firstDir, expected := range map[string]bool{".local/bin": false, f.archiveDir: true} {
		f.env = append(f.env, "PATH="+f.resolvePath(firstDir)+":"+f.resolvePath(".local/bin")+":"+f.toolsDir)
		if output := f.runInstallScript(0, "--no-hook"); strings.Contains(output, "export PATH") != expected {
			t.Errorf("with %s first on PATH, expected advice: %t, got:\n%s", firstDir, expected, output)
		}
	}
}

func TestNoHookInstallsOnlyTheBinary(t *testing.T) {
	f := newArchiveFixture(t)
	f.expectContains(f.runInstallScript(0, "--no-hook"), "Next: elicit-hook install")
	f.expectFiles(".claude")
	f.expectFiles(".local/*/*", installedBinary)
}

func TestInstallIsIdempotent(t *testing.T) {
	f := newArchiveFixture(t)
	f.runInstallScript(0)
	f.addRule(rulesFile)
	settings, rules := f.readFile(settingsFile), f.readFile(rulesFile)
	f.expectContains(f.runInstallScript(0), "use this version from their next event")
	f.expectEqual("the settings file", f.readFile(settingsFile), settings)
	f.expectEqual("the rule file", f.readFile(rulesFile), rules)
	f.expectRecordCount(defaultStateDir, 0)
}

func TestUpgradeDoesNotAffectARunningHook(t *testing.T) {
	f := newArchiveFixture(t)
	f.runInstallScript(0)
	f.addRule(rulesFile)
	oldInfo, err := os.Stat(f.resolvePath(installedBinary))
	requireNoError(t, err)
	var output strings.Builder
	runningHook := f.newHookCommand()
	runningHook.Stdout = &output
	stdin, err := runningHook.StdinPipe()
	requireNoError(t, err)
	requireNoError(t, runningHook.Start())
	t.Cleanup(func() { _ = stdin.Close() }) // which ends the hook if the test fails first

	f.runInstallScript(0)
	if newInfo, err := os.Stat(f.resolvePath(installedBinary)); err != nil || os.SameFile(oldInfo, newInfo) {
		t.Errorf("the binary was not replaced by a new file: %v", err)
	}
	f.expectAnswer()

	_, err = io.WriteString(stdin, requestPayload)
	requireNoError(t, err)
	requireNoError(t, stdin.Close())
	requireNoError(t, runningHook.Wait())
	f.expectEqual("the running hook's answer", output.String(), expectedResponse)
	f.expectRecordCount(defaultStateDir, 2)
}

func TestReinstallPreservesFlags(t *testing.T) {
	for _, prefix := range []string{".local", "elsewhere"} {
		t.Run(prefix, func(t *testing.T) {
			f := newArchiveFixture(t)
			f.runInstallScript(0, "--no-hook")
			f.runCommand(f.resolvePath(installedBinary), "install", "--rules", "team rules.toml", "--state", "team state")
			f.addRule("team rules.toml")
			f.env = append(f.env, "PREFIX="+f.resolvePath(prefix))
			f.runInstallScript(0)
			f.expectEqual("the hook", f.newHookCommand().Path, f.resolvePath(prefix+"/bin/elicit-hook"))
			f.expectAnswer()
			f.expectRecordCount("team state", 1)
			f.expectRecordCount(defaultStateDir, 0)
		})
	}
}

func TestUninstallRestoresTheSettingsAndPreservesTheLog(t *testing.T) {
	for name, originalSettings := range map[string]string{
		"one line":      `{"model":"opus","env":{"A":"\u00e9"}}`,
		"tabs and CRLF": "{\r\n\t\"model\" : \"opus\"\r\n}\r\n",
		"other hooks": `{
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "true" }] }
        ]
    },
    "cleanupPeriodDays": 1.0e1
}
`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newArchiveFixture(t)
			f.writeFile(settingsFile, originalSettings)
			f.runInstallScript(0)
			f.addRule(rulesFile)
			f.expectAnswer()
			f.runCommand(f.resolvePath(installedBinary), "uninstall")
			f.expectEqual("the settings file", f.readFile(settingsFile), originalSettings)
			f.expectContains(f.readFile(rulesFile), rule)
			f.expectRecordCount(defaultStateDir, 1)
		})
	}
}
