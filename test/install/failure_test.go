//go:build unix && integration

package install

import "testing"

func TestInvalidSettingsAreLeftUntouched(t *testing.T) {
	const invalidJSON = "{\n  \"model\": \"opus\",\n}\n"
	f := newArchiveFixture(t)
	f.writeFile(settingsFile, invalidJSON)
	output := f.runInstallScript(1)
	f.expectContains(output, f.resolvePath(settingsFile)+":3: not valid JSON")
	f.expectContains(output, "the hook is not registered")
	f.expectEqual("the settings file", f.readFile(settingsFile), invalidJSON)
	f.expectFiles(".claude/*", settingsFile)
}

func TestAnInvalidRuleFileFailsTheCheck(t *testing.T) {
	f := newArchiveFixture(t)
	f.writeFile(rulesFile, "[[rule]\n")
	output := f.runInstallScript(1)
	f.expectContains(output, "broken rule file")
	f.expectContains(output, "Next: apply the fixes above")
}

func TestABinaryThatDoesNotRunReplacesNothing(t *testing.T) {
	f := newArchiveFixture(t)
	f.runInstallScript(0)
	f.addRule(rulesFile)
	f.writeFile(f.archiveDir+"/elicit-hook", "\x00for another system")
	f.expectContains(f.runInstallScript(1), "take the archive for this system")
	f.expectFiles(".local/bin/*", installedBinary)
	f.expectAnswer()
}

func TestErrorsNameTheFix(t *testing.T) {
	for name, testCase := range map[string]struct {
		args, env []string
		file      string
		expected  string
	}{
		"an unknown flag":             {args: []string{"--nohook"}, expected: "see ./install.sh --help"},
		"no home":                     {env: []string{"HOME="}, expected: "set HOME or PREFIX"},
		"Windows":                     {env: []string{"OS=Windows_NT"}, expected: "elicit-hook.exe install"},
		"a file at the bin directory": {file: ".local/bin", expected: "set PREFIX to a directory of your own"},
		"a directory at the binary":   {file: installedBinary + "/README.md", expected: "is a directory; move it"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newArchiveFixture(t)
			f.env = append(f.env, testCase.env...)
			if testCase.file != "" {
				f.writeFile(testCase.file, "")
			}
			f.expectContains(f.runInstallScript(1, testCase.args...), testCase.expected)
			f.expectFiles(".claude")
		})
	}
}
