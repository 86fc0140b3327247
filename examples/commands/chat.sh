#!/bin/sh
# A notification. It posts the log record on stdin to a chat webhook, in Slack's format.
#
# The top-level text is read as markup, so it is fixed. All that comes from the record
# is plain_text, on one line, with the characters of links and mentions escaped.
set -eu

export POST_URL="${CHAT_WEBHOOK_URL:?set it to the address of the webhook}" POST_TOKEN=

# A field holds 2,000 characters, and escaping makes text up to five times as long.
body=$(jq --compact-output '
	def escape_text: (if length > 350 then .[:350] + "…" else . end) | gsub("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]"; " ")
		| gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;");
	def to_plain_text: {type: "plain_text", text: escape_text, emoji: false};
	def is_plaintext: type != "object" or (keys != ["fingerprint"] and keys != ["withheld"]);
	def format_arguments: [.input // {} | to_entries[] | select(.value | is_plaintext) | "\(.key)=\(.value)"] | join(" ");
	(.tools // [.tool // empty]) as $calls
	| "A production request was approved" as $title
	| {text: $title, blocks: [{type: "section", text: ($title | to_plain_text), fields: [
		"Server: \(.server)",
		"Tool: \($calls | map(.name) | unique | select(. != []) | join(" or "))",
		"Arguments: \($calls | map(format_arguments) | select(any(. != "")) | map(select(. == "") = "(none recorded)") | join(" or "))",
		"Question: \(.message // empty)",
		"Approved by: \(.approver // .by)",
		"Record: \(.seq) of \(.user) on \(.hostname)"
		| to_plain_text
	]}]}')

exec "$(dirname -- "$0")/post.sh" <<END
$body
END
