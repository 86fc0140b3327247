package main

import (
	"runtime/debug"

	"github.com/spf13/pflag"
)

// release is the newest entry in CHANGELOG.md.
const release = "0.3.0"

// commit is set by the linker in install.sh and in release builds.
var commit string

var versionCommand = &command{
	name: "version", summary: "print the version", description: "Prints the release and the commit that it was built from.", examples: "elicit-hook version",
	setup: func(a *app, _ *pflag.FlagSet) func([]string) error { return a.printVersion },
}

func (a *app) printVersion([]string) error {
	a.printLine("elicit-hook %s", getVersion())
	return nil
}

func getVersion() string {
	revision := commit
	if revision == "" {
		revision = readBuildCommit()
	}
	if revision == "" {
		return release
	}
	return release + "+" + revision
}

// readBuildCommit returns the commit that a plain `go build` recorded, or "".
func readBuildCommit() (revision string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = setting.Value[:min(12, len(setting.Value))] + revision
		case setting.Key == "vcs.modified" && setting.Value == "true":
			revision += "-dirty"
		}
	}
	return revision
}
