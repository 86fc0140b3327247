package main

// commandGroups has every command, under its heading in the overview.
var commandGroups = []struct {
	title    string
	commands []*command
}{
	{"Every day", []*command{rulesCommand, alwaysCommand, allowCommand, forgetCommand, pauseCommand, resumeCommand, logCommand, trustCommand}},
	{"Setting up", []*command{installCommand, proxyCommand, doctorCommand, uninstallCommand, completionCommand, versionCommand}},
	{"For authors of rules", []*command{suggestCommand, checkCommand, explainCommand, testCommand, runJobCommand}},
	{"For auditors", []*command{reportCommand, verifyCommand, pruneCommand}},
}
