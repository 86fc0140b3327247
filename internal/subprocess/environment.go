package subprocess

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// GetSystemPath returns a PATH of directories that only an administrator can write.
func GetSystemPath() string {
	if runtime.GOOS == "windows" {
		return `C:\Windows\System32;C:\Windows;C:\Windows\System32\WindowsPowerShell\v1.0`
	}
	return "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
}

// findSystemProgram returns the path of a bare name on SystemPath, or "". It returns any other name unchanged.
func findSystemProgram(name string) string {
	if filepath.Base(name) != name {
		return name
	}
	for _, dir := range filepath.SplitList(GetSystemPath()) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

// sanitizeEnvironment removes the variables with which a user could make a program run other code.
func sanitizeEnvironment(environment []string) []string {
	unsafePrefixes := []string{
		"PATH=", "LD_", "DYLD_", "GCONV_PATH=", "BASH_ENV=", "BASH_FUNC_", "SHELLOPTS=", "PS4=", "ZDOTDIR=",
		"PYTHON", "NODE_OPTIONS=", "NODE_PATH=", "PERL5", "PERLLIB=", "RUBYOPT=", "RUBYLIB=", "JAVA_TOOL_OPTIONS=", "PSMODULEPATH=",
	}
	sanitized := slices.DeleteFunc(environment, func(variable string) bool {
		return slices.ContainsFunc(unsafePrefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(variable), prefix) })
	})
	return append(sanitized, "PATH="+GetSystemPath(), "PYTHONNOUSERSITE=1")
}

// LookupEnv is os.LookupEnv for the environment env.
func LookupEnv(env []string, name string) (value string, isSet bool) {
	for _, entry := range env {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}
