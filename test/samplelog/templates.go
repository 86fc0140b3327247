package samplelog

import (
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
)

// A formTemplate is a recurring form of a server, and the rules that answer it.
type formTemplate struct {
	server, tool string
	message      string // a # stands for a number that differs each time
	form         []audit.Field
	url          string
	query        string // a recorded argument, with the same # as the message
	// rule answers with action, as responder. If it is empty, the dialog opens.
	rule      string
	action    mcp.Action
	responder policy.Responder
	// guard is a result rule that declines the stable channel.
	guard string
	// dryRunRule is a rule of a dry-run file, which would answer with dryRunAction.
	dryRunRule   string
	dryRunAction mcp.Action
	// hasConstantAnswer is set if the user always gives the same answer.
	hasConstantAnswer bool
}

// listFormTemplates returns every topic, the most frequent first.
func listFormTemplates() []formTemplate {
	newField := func(name string, base form.Type, options ...string) audit.Field {
		return audit.Field{Name: name, Type: base, Required: true, Title: strings.ToUpper(name[:1]) + name[1:], Options: options}
	}
	confirm := []audit.Field{newField("confirm", form.Boolean)}
	release := []audit.Field{
		newField("version", form.String), newField("channel", form.String, "beta", "stable"),
		{Name: "notify", Type: form.Boolean, Title: "Notify", Default: false},
	}
	region := []audit.Field{newField("region", form.String, "eu-west", "us-east", "ap-south")}
	token := []audit.Field{{Name: "token", Type: form.String, Required: true, Sensitive: true, Title: "Access token"}}
	templates := []formTemplate{
		{server: "release-desk", tool: "publish", message: "Confirm the release details", form: release, rule: "beta-release", action: mcp.Accept, responder: policy.ByRule, guard: "never-stable"},
		{server: "warehouse", tool: "run_query", message: "This query will scan # MB. Run it?", query: "select * from orders where batch = #", form: confirm, rule: "small-queries", action: mcp.Accept, responder: policy.ByRule},
		{server: "tracker", tool: "create_ticket", message: "Which project is this ticket for?", form: []audit.Field{newField("project", form.String, "web", "api", "mobile")}, rule: "same-project", action: mcp.Accept, responder: policy.ByMemory},
		{server: "release-desk", tool: "delete_draft", message: "Delete the draft tmp-#?", form: confirm, rule: "scratch-drafts", action: mcp.Accept, responder: policy.ByRule, dryRunRule: "deletes-need-a-person", dryRunAction: mcp.Ask},
		{server: "deployer", tool: "roll_out", message: "Roll out build # to production?", form: confirm, rule: "on-call-approves", action: mcp.Accept, responder: policy.ByApprover},
		{server: "docs-search", tool: "reindex", message: "Rebuild the search index?", form: confirm, hasConstantAnswer: true},
		{server: "warehouse", tool: "drop_table", message: "Drop the table events_#? This cannot be undone.", query: "drop table events_#", form: []audit.Field{}, rule: "no-drops", action: mcp.Decline, responder: policy.ByRule},
		{server: "release-desk", tool: "pick_region", message: "Pick a region", form: region, rule: "same-region", action: mcp.Accept, responder: policy.ByMemory},
		{server: "billing", tool: "refund", message: "Refund order #?", form: []audit.Field{newField("amount", form.Number), newField("note", form.String)}, dryRunRule: "no-refunds", dryRunAction: mcp.Decline},
		{server: "registry", tool: "log_in", message: "Enter your access token", form: token, rule: "no-credentials", action: mcp.Decline, responder: policy.ByRule},
		{server: "calendar", tool: "connect", message: "Sign in to continue", url: "https://login.example.com/authorize"},
		{server: "release-desk", tool: "sign_off", message: "Sign off the release", url: "https://releases.example.com/sign-off", rule: "no-sign-off-links", action: mcp.Cancel, responder: policy.ByRule},
	}
	servers := strings.Fields(`alerts backups browser builds cache chat cluster crm dashboards design dns drive flags forms
		gateway helpdesk mailer maps metrics notes pager queue scanner sheets storage traces translate wiki`)
	for _, base := range []formTemplate{
		{tool: "apply", message: "Apply change # to SERVER?", form: confirm},
		{tool: "select", message: "Which SERVER environment?", form: []audit.Field{newField("environment", form.String, "dev", "staging", "production")}},
		{tool: "export", message: "Export from SERVER", form: []audit.Field{newField("format", form.String, "csv", "json"), newField("rows", form.Integer)}},
		{tool: "clean_up", message: "Remove unused items from SERVER?", form: confirm, hasConstantAnswer: true},
	} {
		for i, server := range servers {
			t := base
			t.server = server
			t.message = strings.ReplaceAll(t.message, "SERVER", server)
			if i%4 == 0 && !t.hasConstantAnswer {
				t.rule, t.action, t.responder = server+"-"+t.tool, mcp.Accept, policy.ByRule
			}
			templates = append(templates, t)
		}
	}
	return templates
}
