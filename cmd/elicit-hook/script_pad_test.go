package main

import (
	"os"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/text"
)

// appendPaddingRecords appends many declined requests to the last segment, without a sync for each: pad NUMBER
// The next hook adopts them, as it does any records that its head is behind.
func appendPaddingRecords(ts *testscript.TestScript, _ bool, args []string) {
	recordCount, err := strconv.Atoi(args[0])
	ts.Check(err)
	segments, err := audit.NewLog(ts.Getenv("ELICIT_HOOK_STATE")).ListSegments()
	ts.Check(err)
	path := segments[len(segments)-1]
	lines := strings.Split(strings.TrimSpace(ts.ReadFile(path)), "\n")
	for range recordCount {
		last := audit.Line{Text: lines[len(lines)-1]}
		line, err := text.EncodeJSON(audit.Record{
			FormatVersion: audit.FormatVersion, Seq: last.Seq() + 1, Time: last.Field("time"), PrevHash: digest.SHA256(last.Text),
			Event: audit.EventRequest, Server: "padding", Action: "decline", Responder: "rule",
		})
		ts.Check(err)
		lines = append(lines, line)
	}
	ts.Check(os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}
