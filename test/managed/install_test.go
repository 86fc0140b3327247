//go:build linux && integration

package managed_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

func TestAManagedInstallIsWorldReadableAndReversible(t *testing.T) {
	f := newFixture(t)
	f.installManaged("--only-managed-hooks")
	if secondOutput := f.installManaged(); !strings.Contains(secondOutput, "already registered") {
		t.Errorf("a second installation changed the files:\n%s", secondOutput)
	}
	content := claudetest.NewManaged(t).RunCommand("cat", dropInPath, skillPath)
	if strings.Count(content, `"onFailure": "block"`) != 3 || !strings.Contains(content, `"allowManagedHooksOnly": true`) {
		t.Errorf("a user reads:\n%s", content)
	}

	f.installManaged("--only-managed-hooks=false")
	if content := f.runCommand("cat", dropInPath); strings.Contains(content, "allowManagedHooksOnly") {
		t.Errorf("the setting was not turned off:\n%s", content)
	}
	f.installManaged("--only-managed-hooks")

	f.runCommand(f.hookPath, "uninstall", "--scope", "managed")
	if remainingFiles := f.runCommand("find", "/etc/claude-code", "-type", "f"); remainingFiles != "" {
		t.Errorf("uninstall left %s", remainingFiles)
	}
	if homeEntries := f.runCommand("ls", "-A", f.homeDir); homeEntries != "" {
		t.Errorf("root's home has %s", homeEntries)
	}
}

func TestUserWritableOrInaccessiblePathsAreRejected(t *testing.T) {
	for setupCommand, expected := range map[string]string{
		"chown 65534 $PREFIX/bin/elicit-hook":                                  "elicit-hook does not belong to root",
		"chmod 757 $PREFIX/bin/elicit-hook":                                    "others than root can change",
		"chgrp 65534 $PREFIX && chmod 775 $PREFIX":                             "others than root can change",
		"chmod 750 $PREFIX/bin/elicit-hook":                                    "closed to other users",
		"chmod 700 $PREFIX":                                                    "closed to other users",
		"mkdir -p /etc/claude-code/managed-settings.d":                         "closed to other users",
		"cd $PREFIX && mkdir -m 777 open && mv bin open && ln -s open/bin bin": "others than root can change",
	} {
		t.Run(setupCommand, func(t *testing.T) {
			f := newFixture(t)
			f.installManaged("--no-hook")
			f.runCommand("sh", "-c", setupCommand)
			output, err := f.tryCommand(f.hookPath, "install", "--scope", "managed")
			if err == nil || !strings.Contains(output, expected) {
				t.Errorf("got %v, expected a refusal with %q:\n%s", err, expected, output)
			}
			if _, err := os.Stat(dropInPath); err == nil {
				t.Errorf("%s was written", filepath.Base(dropInPath))
			}
		})
	}
}
