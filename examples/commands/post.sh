#!/bin/sh
# Posts the JSON on stdin to $POST_URL and prints the response. $POST_TOKEN, unless
# empty, is sent as a bearer token.
#
# Other users can read a command line, and a webhook's address is itself a secret,
# so curl gets both as configuration on a file descriptor.
set -eu

case ${POST_URL:?}${POST_TOKEN:=} in
*[\"\\[:cntrl:]]*)
	echo "post.sh: the address or token has a quote, a backslash or a control character; remove it" >&2
	exit 1
	;;
esac
authorization=
[ -z "$POST_TOKEN" ] || authorization="header = \"Authorization: Bearer $POST_TOKEN\""

# There is no --max-time: the hook ends this script when the rule's timeout is up.
exec curl --disable --config /dev/fd/3 --silent --show-error --fail --globoff \
	--proto '=https,http' --proto-default https --connect-timeout 10 \
	--header 'Content-Type: application/json' --data-binary @- 3<<END
url = "$POST_URL"
$authorization
END
