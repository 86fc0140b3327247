#!/bin/sh
# An approver. It posts the request on stdin to an approval service, which holds the
# connection until it has a decision. The hook checks that decision against the form.
set -eu

export POST_URL="${APPROVER_URL:?set it to the address of the approval service}"
export POST_TOKEN="${APPROVER_TOKEN:?set it to the token of the approval service}"
exec "$(dirname -- "$0")/post.sh"
