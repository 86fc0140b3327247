//go:build integration

package claudecode_test

import (
	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

const releaseForm = `{"type":"object","required":["version","channel"],"properties":{
	"version":{"type":"string"},
	"channel":{"type":"string","enum":["beta","stable"]},
	"notify":{"type":"boolean","default":false}}}`

// betaRule answers the form of addReleaseServer, with betaReply.
const (
	betaRule = `
[[rule]]
name    = "beta"
server  = "desk"
message = "Publish?"
action  = "accept"
content = { version = "2.4.0", channel = "beta" }
`
	betaReply = `accept {"channel":"beta","version":"2.4.0"}`
)

// addReleaseServer adds a server whose tool "publish" sends a release form, and then any other requests.
func (f *fixture) addReleaseServer(otherRequests ...scripted.Request) *claudetest.ScriptedServer {
	f.t.Helper()
	requests := append([]scripted.Request{scripted.NewFormRequest("Publish?", releaseForm)}, otherRequests...)
	return f.AddScriptedServer("desk", scripted.Script{Tools: []scripted.Tool{{Name: "publish", Requests: requests}}})
}

// tempTableRule accepts the form of addDatabase by a tool argument that the form does not show.
const (
	tempTableRule = `
[[rule]]
name   = "temp-table"
server = "My DB.v2"
tool   = "drop"
when   = '.tool.input.table | startswith("tmp_")'
action = "accept"
record = ["tool.input.table"]
`
	tempTableAccepted = "request accept by rule temp-table"
)

// A database is a server whose tools all ask the same empty form.
type database struct{ *claudetest.ScriptedServer }

// addDatabase adds a database, under a name that the client normalizes in tool names.
// Its calls run in groups of callGroupSize.
func (f *fixture) addDatabase(callGroupSize int) database {
	f.t.Helper()
	confirm := []scripted.Request{scripted.NewConfirmRequest("This looks destructive. Go on?")}
	return database{f.AddScriptedServer("My DB.v2", scripted.Script{CallGroupSize: callGroupSize, Tools: []scripted.Tool{
		{Name: "drop", IsReadOnly: true, Requests: confirm}, // the client overlaps only read-only tools
		{Name: "truncate", Requests: confirm},
	}})}
}

func (db database) newTruncateCall(table string) claudetest.Call {
	return db.NewCall("truncate", claudetest.Arguments{"table": table})
}

func (db database) newDropCall(table string) claudetest.Call {
	return db.NewCall("drop", claudetest.Arguments{"table": table})
}
