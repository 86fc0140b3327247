#!/bin/sh
# A notification. It says on the desktop that a form is waiting.
#
# The words are fixed and the record on stdin is not read: notify-send takes text only
# on its command line, and renders markup in it. The dialog shows the question.
set -eu

title="Claude Code"
body="An MCP server is waiting for your answer."

if command -v osascript >/dev/null; then
	exec osascript -e "display notification \"$body\" with title \"$title\""
elif command -v notify-send >/dev/null; then
	exec notify-send -- "$title" "$body"
fi
echo "desktop.sh: neither osascript nor notify-send is on PATH; install libnotify" >&2
exit 1
