package claudetest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// NobodyID is the user and group that a managed client runs as.
const NobodyID = 65534

// overlayName is the source of the overlay on /etc in /proc/self/mounts.
const overlayName = "elicit-hook-test-overlay"

const inNamespaceVariable = "ELICIT_HOOK_TEST_INSIDE"

// mountOverlayScript runs in new namespaces. Its arguments are an empty directory and a command.
// It also bind-mounts the npm prefix where every user can read it.
const mountOverlayScript = `
temp_dir=$1
shift
ip link set lo up
mount -t tmpfs -o mode=755 tmpfs "$temp_dir"
mkdir -m 755 "$temp_dir/upper" "$temp_dir/work" "$temp_dir/npm"
mount --bind -o ro "$ELICIT_HOOK_TEST_NPM" "$temp_dir/npm"
mount -t overlay -o "lowerdir=/etc,upperdir=$temp_dir/upper,workdir=$temp_dir/work" ` + overlayName + ` /etc
ELICIT_HOOK_TEST_NPM=$temp_dir/npm exec "$@"`

// RunWithEtcOverlay is the TestMain of tests that write managed files. It re-executes the test binary
// in private namespaces, with a tmpfs overlay on /etc. If it cannot, RemoveManagedFiles fails each test.
func RunWithEtcOverlay(run func() int) int {
	canMountOverlay := os.Geteuid() == 0 && os.Getenv(npmVariable) != "" && exec.Command("unshare", "--mount", "--net", "true").Run() == nil
	if !canMountOverlay || os.Getenv(inNamespaceVariable) != "" {
		return run()
	}
	tempDir, err := os.MkdirTemp("", "etc")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(tempDir)
	args := []string{"--mount", "--propagation", "private", "--net", "sh", "-ec", mountOverlayScript, "sh", tempDir}
	cmd := exec.Command("unshare", append(args, os.Args...)...)
	cmd.Env = append(os.Environ(), inNamespaceVariable+"=1")
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// requireEtcOverlay fails unless the last mount on /etc in /proc/self/mounts is the test's overlay.
func requireEtcOverlay(t TB) {
	t.Helper()
	mounts, err := os.ReadFile("/proc/self/mounts")
	requireNoError(t, err)
	isOverlay := false
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); fields[1] == "/etc" {
			isOverlay = fields[0] == overlayName && fields[2] == "overlay"
		}
	}
	if !isOverlay {
		t.Fatalf("/etc is not a temporary overlay, and this test writes to it; run as root, with unshare installed and %s set", npmVariable)
	}
}

// RemoveManagedFiles deletes the managed settings and rules from the overlay on /etc. Without the overlay it fails the test.
func RemoveManagedFiles(t TB) {
	t.Helper()
	requireEtcOverlay(t)
	requireNoError(t, os.RemoveAll(managedSettingsDir))
	requireNoError(t, os.RemoveAll("/etc/elicit-hook"))
}

// NewManaged is like New, but the client reads the overlay on /etc, and all its commands run as NobodyID.
func NewManaged(t TB) *Client {
	t.Helper()
	requireEtcOverlay(t)
	c := newClient(t, findClaude(t))
	c.Env["SHELL"] = "/bin/sh" // that user has none
	c.commandHooks = append(c.commandHooks, func(cmd *exec.Cmd) {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: NobodyID, Gid: NobodyID}}
		requireNoError(t, filepath.WalkDir(c.rootDir, chownToNobody))
	})
	return c
}

func chownToNobody(path string, _ fs.DirEntry, err error) error {
	if err == nil {
		err = os.Lchown(path, NobodyID, NobodyID)
	}
	if errors.Is(err, fs.ErrNotExist) { // a client that is running has removed it
		return nil
	}
	return err
}
