#!/bin/sh
# Builds elicit-hook, or takes the binary beside this script, and registers it with Claude Code.
set -eu

print_usage() {
	cat <<'END'
Usage: ./install.sh [--no-hook | --scope managed [--only-managed-hooks]]

Puts elicit-hook in $PREFIX/bin (default: ~/.local/bin), registers it in your Claude Code
settings, and checks that it works. Run it again to upgrade.

  --no-hook              only install the binary
  --scope managed        as root: register it for every user (default PREFIX: /usr/local)
  --only-managed-hooks   with that, turn off all hooks of users and projects

Example:
  PREFIX="$HOME/tools" ./install.sh
END
}

exit_with_error() {
	printf 'install.sh: %s\n' "$1" >&2
	exit 1
}

hook_state=yes
scope=user
managed_hooks_flag=
while [ $# -gt 0 ]; do
	case $1 in
	--scope=*) scope=${1#*=} ;;
	--scope)
		[ $# -gt 1 ] || exit_with_error "--scope needs a value; use user or managed"
		scope=$2
		shift
		;;
	--only-managed-hooks | --only-managed-hooks=false) managed_hooks_flag=$1 ;;
	--no-hook) hook_state=no ;;
	-h | --help) print_usage && exit 0 ;;
	*) exit_with_error "unknown argument $1; see ./install.sh --help" ;;
	esac
	shift
done

case $scope in
user) [ -z "$managed_hooks_flag" ] || exit_with_error "$managed_hooks_flag is a managed setting; add --scope managed" ;;
managed)
	[ "$(id -u)" = 0 ] || exit_with_error "only root can install for every user; run this with sudo"
	PREFIX=${PREFIX:-/usr/local}
	umask 022 # every user must be able to reach the binary
	;;
*) exit_with_error "this script knows the scopes user and managed; for $scope, use --no-hook and then elicit-hook install --scope $scope" ;;
esac

[ "${OS:-}" != Windows_NT ] || exit_with_error "this script is not for Windows; put elicit-hook.exe where it can stay, and run: elicit-hook.exe install"
[ -n "${PREFIX:-}${HOME:-}" ] || exit_with_error "there is no home directory; set HOME or PREFIX"
source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
bin_dir=${PREFIX:-$HOME/.local}/bin
mkdir -p -- "$bin_dir" || exit_with_error "cannot create $bin_dir; set PREFIX to a directory of your own"
bin_dir=$(CDPATH='' cd -- "$bin_dir" && pwd)
program=$bin_dir/elicit-hook
[ -w "$bin_dir" ] || exit_with_error "cannot write to $bin_dir; set PREFIX to a directory of your own"
[ ! -d "$program" ] || exit_with_error "$program is a directory; move it, or set PREFIX"

# The new binary is renamed into place, so hooks that are running now keep the old one.
temp_binary=$bin_dir/.elicit-hook.$$
trap 'rm -f -- "$temp_binary"' EXIT
trap 'exit 1' HUP INT TERM
if [ -f "$source_dir/go.mod" ]; then
	command -v go >/dev/null || exit_with_error "Go is not on PATH; install Go 1.27 or later, or use a release archive"
	echo "Building elicit-hook..."
	commit=
	if [ -e "$source_dir/.git" ]; then
		commit=$(git -C "$source_dir" describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null) || true
	fi
	# Without cgo the binary is static, and starts faster.
	CGO_ENABLED=0 GOWORK=off GOOS='' GOARCH='' \
		go build -C "$source_dir" -trimpath -buildvcs=false -ldflags "-s -w -X main.commit=$commit" -o "$temp_binary" ./cmd/elicit-hook ||
		exit_with_error "the build failed; see Go's message above"
else
	cp -- "$source_dir/elicit-hook" "$temp_binary" || exit_with_error "cannot copy the binary; unpack the whole archive first"
fi
chmod 755 "$temp_binary"
version=$("$temp_binary" --version) || exit_with_error "the binary does not run here; take the archive for this system"
mv -f -- "$temp_binary" "$program"
printf 'Installed %s as %s\n' "$version" "$program"

# doctor is left to a user, as it would check root's own settings and write in root's home.
if [ "$scope" = managed ] && [ "$hook_state" = yes ]; then
	"$program" install --scope managed --keep-flags ${managed_hooks_flag:+"$managed_hooks_flag"} || exit_with_error "the hook is not registered; fix the above, then run this again"
	printf '\nNext: write the managed rules, then run elicit-hook doctor as a user.\n'
	exit 0
fi

exit_code=0
if [ "$hook_state" = yes ]; then
	install_output=$("$program" install --keep-flags) || exit_with_error "the hook is not registered; fix the above, then run this again"
	printf '%s\n\n' "$install_output"
	case $install_output in *"already registered"*) hook_state=kept ;; esac
	(cd / && "$program" doctor) || exit_code=1
fi

if [ "$(command -v elicit-hook)" != "$program" ]; then
	printf '\nTo run it by name, put its directory first on your PATH:\n  export PATH="%s:%s"\n' "$bin_dir" "\$PATH"
fi
if [ "$hook_state" = no ]; then
	printf '\nNext: elicit-hook install\n'
elif [ "$exit_code" != 0 ]; then
	printf '\nNext: apply the fixes above, then run elicit-hook doctor\n'
elif [ "$hook_state" = kept ]; then
	printf '\nSessions that already have the hook use this version from their next event.\n'
else
	cat <<END

Next:
  1. Start Claude Code anew, and answer a form by hand once.
  2. Type /elicit always. From then on that question is answered for you.
  3. Type /elicit to see what was answered, and how to undo or pause it.
END
fi
exit "$exit_code"
