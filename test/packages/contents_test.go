//go:build linux && integration

package packages

import (
	"debug/buildinfo"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

const (
	noticesFile   = "THIRD-PARTY-NOTICES.txt"
	demoDir       = "examples/release-desk"
	packageBinary = "/usr/bin/elicit-hook"
	packageDocDir = "/usr/share/doc/elicit-hook"
)

// linkPattern matches the target of an inline link, an image or a link definition in Markdown.
var linkPattern = regexp.MustCompile(`(?m)(?:\]\(|^\[[^\]]+\]: +)<?([^\s)>]+)`)

// expectLinksResolve checks that the target of every relative link in the Markdown files of dir exists.
func expectLinksResolve(t *testing.T, dir string) {
	t.Helper()
	fileSystem := os.DirFS(dir)
	linkCount := 0
	requireNoError(t, fs.WalkDir(fileSystem, ".", func(page string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(page) != ".md" {
			return err
		}
		for _, match := range linkPattern.FindAllStringSubmatch(readFile(t, dir, page), -1) {
			target, err := url.Parse(match[1])
			if err != nil || target.IsAbs() || target.Path == "" {
				continue
			}
			linkCount++
			if _, err := fs.Stat(fileSystem, path.Join(path.Dir(page), target.Path)); err != nil {
				t.Errorf("%s links to %s, which is not shipped; add its directory in .goreleaser.yaml", page, target)
			}
		}
		return nil
	}))
	if linkCount == 0 {
		t.Errorf("%s has no page with a link", dir)
	}
}

// expectBinary checks that binary is built for platform, and that notices has the licence of every linked module.
func expectBinary(t *testing.T, binary, platform, notices string) {
	t.Helper()
	goos, goarch, _ := strings.Cut(platform, "-")
	if goos == "windows" {
		binary += ".exe"
	}
	info, err := buildinfo.ReadFile(binary)
	requireNoError(t, err)
	for key, value := range map[string]string{"GOOS": goos, "GOARCH": goarch, "CGO_ENABLED": "0"} {
		if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
			t.Errorf("the binary was not built with %s=%s, but with %v", key, value, info.Settings)
		}
	}
	expectContains(t, notices, "==== Go "+strings.TrimPrefix(info.GoVersion, "go")+": LICENSE\n\nCopyright")
	for _, module := range info.Deps {
		expectContains(t, notices, "==== "+module.Path+" "+module.Version+": ")
	}
	if strings.Contains(notices, "pgregory.net/rapid") {
		t.Error("the notices name a module that only tests use")
	}
}

// expectCompletions checks that dir has the script of each shell at its path.
func expectCompletions(t *testing.T, dir, bashPath, zshPath, fishPath string) {
	t.Helper()
	expectContains(t, readFile(t, dir, bashPath), "complete -F _elicit_hook elicit-hook")
	expectContains(t, readFile(t, dir, zshPath), "#compdef elicit-hook")
	expectContains(t, readFile(t, dir, fishPath), "complete -c elicit-hook")
}

func TestEachPlatformHasAnArchiveAndAPlugin(t *testing.T) {
	for _, platform := range platforms {
		t.Run(platform, func(t *testing.T) {
			program := extractArchive(t, findProgramArchive(t, platform), t.TempDir())
			expectBinary(t, filepath.Join(program, "elicit-hook"), platform, readFile(t, program, noticesFile))
			expectBinary(t, filepath.Join(program, demoDir, "release-desk"), platform, readFile(t, program, demoDir, noticesFile))
			expectLinksResolve(t, program)
			expectContains(t, readFile(t, program, "examples/release-desk/rules.toml"), "[[rule]]")
			expectCompletions(t, filepath.Join(program, "completions"), "elicit-hook.bash", "_elicit-hook", "elicit-hook.fish")

			plugin := extractArchive(t, findPluginArchive(t, platform), t.TempDir())
			expectBinary(t, filepath.Join(plugin, "bin", "elicit-hook"), platform, readFile(t, plugin, noticesFile))
		})
	}
}

func TestDebAndRPMContainTheBinaryAndTheManual(t *testing.T) {
	for debArch, rpmArch := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
		t.Run(debArch, func(t *testing.T) {
			root := t.TempDir()
			runCommand(t, root, "dpkg-deb", "--extract", findArtifact(t, "*_"+debArch+".deb"), ".")
			expectBinary(t, root+packageBinary, "linux-"+debArch, readFile(t, root, packageDocDir, noticesFile))
			expectLinksResolve(t, root+packageDocDir)
			expectCompletions(t, root+"/usr/share", "bash-completion/completions/elicit-hook", "zsh/vendor-completions/_elicit-hook", "fish/vendor_completions.d/elicit-hook.fish")

			// The rpm lists each file with its digest, so the deb's files show whether it holds the same.
			rpm := findArtifact(t, "*."+rpmArch+".rpm")
			listing := runCommand(t, t.TempDir(), "rpm", "-qp", "--queryformat", `[%{FILEDIGESTS}  .%{FILENAMES}\n]`, rpm)
			for sum := range strings.Lines(runCommand(t, root, "find", ".", "-type", "f", "-exec", "sha256sum", "{}", "+")) {
				expectContains(t, listing, strings.Replace(sum, "/zsh/vendor-completions/", "/zsh/site-functions/", 1))
			}
			modes := runCommand(t, t.TempDir(), "rpm", "-qp", "--queryformat", `[%{FILEMODES:perms} %{FILEUSERNAME} %{FILENAMES}\n]`, rpm)
			expectContains(t, modes, "-rwxr-xr-x root "+packageBinary+"\n")
		})
	}
}

func TestEveryArchiveAndPackageHasItsChecksum(t *testing.T) {
	checksumOutput := runCommand(t, getDistDir(t), "sha256sum", "--check", "--strict", findArtifact(t, "SHA256SUMS"))
	for _, pattern := range []string{"*.tar.gz", "*.zip", "*.deb", "*.rpm"} {
		names, err := fs.Glob(os.DirFS(getDistDir(t)), pattern)
		requireNoError(t, err)
		for _, name := range names {
			expectContains(t, checksumOutput, name+": OK\n")
		}
	}
}

func TestTheVersionIsThatOfTheArchiveTheChangelogAndTheCommit(t *testing.T) {
	dir := extractArchive(t, findProgramArchive(t, nativePlatform), t.TempDir())
	version := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(dir), "elicit-hook-"), "-"+nativePlatform)
	expectContains(t, readFile(t, dir, "CHANGELOG.md"), "\n## "+version+"\n")

	commit := strings.TrimSpace(runCommand(t, getDistDir(t), "git", "rev-parse", "HEAD"))
	expectContains(t, runCommand(t, dir, dir+"/elicit-hook", "--version"), "elicit-hook "+version+"+"+commit[:12])
}
