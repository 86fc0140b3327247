package samplelog

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
)

const (
	ruleFile = "/home/dev1/.claude/elicit-hook.toml"
	version  = "sample"
)

// A generator produces records in sequence.
type generator struct {
	random               *rand.Rand
	templateDistribution *rand.Zipf
	loadDistribution     loadDistribution
	templates            []formTemplate
	ruleHash             string

	seq, recordCount int64
	now              time.Time
	user, project    string
	hostname         string
	session          string
	// pendingRecords are the results of open dialogs and the outcomes of running calls, oldest first.
	pendingRecords []*audit.Record
}

func newGenerator(random *rand.Rand, recordCount int, end time.Time) *generator {
	g := &generator{random: random, loadDistribution: newLoadDistribution(random, end), templates: listFormTemplates(), ruleHash: digest.SHA256(ruleFile), recordCount: int64(recordCount)}
	g.templateDistribution = rand.NewZipf(random, 1.5, 3, uint64(len(g.templates)-1))
	return g
}

func (g *generator) drawBool(p float64) bool { return g.random.Float64() < p }

// getProgress returns the fraction of recordCount generated so far, from 0 to 1.
func (g *generator) getProgress() float64 { return float64(g.seq) / float64(g.recordCount) }

func (g *generator) generateToken() string {
	return fmt.Sprintf("%016x%08x", g.random.Uint64(), g.random.Uint32())
}

// nextRecord returns the next record, with every field but PrevHash set.
func (g *generator) nextRecord() (r *audit.Record) {
	g.seq++
	timestamp := g.loadDistribution.getTimeAt(g.getProgress())
	if len(g.pendingRecords) > 0 && g.drawBool(0.9) {
		r, g.pendingRecords = g.pendingRecords[0], g.pendingRecords[1:]
		timestamp = g.now.Add(min(timestamp.Sub(g.now), time.Duration(2000+g.random.IntN(40_000))*time.Millisecond))
	} else {
		r = g.generateEvent()
	}
	r.FormatVersion, r.Seq, r.Time, g.now = audit.FormatVersion, g.seq, timestamp.Format(audit.TimeLayout), timestamp
	return r
}

func (g *generator) generateEvent() *audit.Record {
	if g.session == "" || g.drawBool(0.08) {
		g.user = []string{"dev1", "dev1", "dev1", "dev1", "dev1", "dev2", "dev2", "dev3", "dev4", "ci"}[g.random.IntN(10)]
		g.project = "/home/" + g.user + "/" + []string{"shop", "shop", "api", "infra", "site"}[g.random.IntN(5)]
		g.hostname = g.drawHostname(g.user)
		g.session = g.generateToken()
	}
	r := &audit.Record{Version: version, User: g.user, Hostname: g.hostname, ProjectDir: g.project, Session: g.session}
	switch {
	case g.drawBool(0.0005):
		r.Event, r.Source, r.SourceHash, r.Session = audit.EventTrust, g.project+"/.claude/elicit-hook.toml", digest.SHA256(g.generateToken()), ""
		r.Reason = "trusted " + r.Source
	case g.drawBool(0.0005):
		r.Event, r.IsProblem, r.Reason = audit.EventError, true, "the payload is larger than the limit of 32 MiB"
	case g.drawBool(0.03):
		g.fillCallDecision(r)
		g.queueOutcome(r, r.Action)
	default:
		g.fillRequest(r, &g.templates[g.templateDistribution.Uint64()])
	}
	return r
}

func (g *generator) fillRequest(r *audit.Record, t *formTemplate) {
	r.Event, r.Server, r.Mode, r.Form, r.URL = audit.EventRequest, t.server, mcp.FormMode, t.form, t.url
	number := strconv.Itoa(1 + g.random.IntN(999_999))
	r.Message = strings.Replace(t.message, "#", number, 1)
	r.Policy = g.listPolicyFiles()
	if t.url != "" {
		r.Mode = mcp.URLMode
	}
	r.Tool = &audit.ToolCall{Name: t.tool, ID: "toolu_" + g.generateToken()}
	if r.Message != t.message {
		r.Tool.Input = audit.Values{"target": audit.NewFingerprintValue(g.generateToken())}
	}
	if t.query != "" {
		r.Tool.Input = audit.Values{"query": strings.Replace(t.query, "#", number, 1)}
	}
	result := *r
	g.fillDecision(r, t)
	g.addDryRunResult(r, t)
	if r.Action == mcp.Ask && g.drawBool(0.98) { // some sessions end with the dialog open
		if g.drawBool(0.03) {
			g.pendingRecords = append(g.pendingRecords, g.newWithdrawal(r))
			return
		}
		g.fillResult(&result, t)
		g.pendingRecords = append(g.pendingRecords, &result)
		g.queueOutcome(r, result.Action)
	} else if r.Action != mcp.Ask {
		g.queueOutcome(r, r.Action)
	}
}

// fillDecision simulates the rules. Their match rate grows over time.
func (g *generator) fillDecision(r *audit.Record, t *formTemplate) {
	label := "rule " + text.Quote(t.rule)
	r.Action, r.Reason = mcp.Ask, "no rule matched"
	switch {
	case t.rule == "":
		return
	case t.action == mcp.Accept && g.drawBool(0.7*(1-g.getProgress())*(1-g.getProgress())+0.04):
		r.Skipped = []audit.SkippedRule{{Rule: t.rule, Source: ruleFile, Reason: "when: false"}}
		return
	case t.action == mcp.Accept && t.responder == policy.ByRule && g.drawBool(0.015):
		reason := "content does not fit: " + text.Quote(t.form[0].Name) + " is required, and has no value"
		r.Skipped = []audit.SkippedRule{{Rule: t.rule, Source: ruleFile, Reason: reason}}
		r.Reason, r.IsProblem = r.Reason+"; "+label+": "+reason, true
		return
	}
	r.Responder, r.Rule, r.Source, r.SourceHash, r.Reason = string(t.responder), t.rule, ruleFile, g.ruleHash, ""
	switch {
	case t.responder == policy.ByMemory && g.drawBool(0.25):
		r.Responder = string(policy.ByRule) // nothing is remembered yet
	case t.responder == policy.ByMemory:
		r.Action, r.Reason = t.action, fmt.Sprintf("repeats the answer in record %d", max(1, g.seq-1-g.random.Int64N(20)))
	case t.responder == policy.ByApprover && g.drawBool(0.03):
		r.Reason, r.IsProblem = "the approver of "+label+" gave no usable answer: timed out after 1m", true
	case t.responder == policy.ByApprover:
		r.Action, r.Approver = t.action, "on-call"
		if g.drawBool(0.15) {
			r.Action = mcp.Decline
		}
	case t.action == mcp.Accept && g.drawBool(0.005):
		r.Reason, r.IsProblem = label+": when raised an error", true
	default:
		r.Action = t.action
	}
	if r.Action == mcp.Accept {
		r.Content = g.generateContent(t, false)
	}
}

// fillResult turns a copy of a request into its result.
func (g *generator) fillResult(r *audit.Record, t *formTemplate) {
	r.Event, r.RequestSeq, r.Responder = audit.EventResult, g.seq, string(policy.ByPerson)
	switch {
	case g.user == "ci":
		r.Action, r.Responder = mcp.Cancel, string(policy.ByClient)
	case !t.hasConstantAnswer && g.drawBool(0.12):
		r.Action = mcp.Decline
	case !t.hasConstantAnswer && g.drawBool(0.05):
		r.Action = mcp.Cancel
	default:
		r.Action, r.Content = mcp.Accept, g.generateContent(t, !t.hasConstantAnswer)
	}
	if t.guard != "" && r.Content["channel"] == "stable" {
		r.Original = &audit.OriginalAnswer{Action: r.Action, Responder: r.Responder, Content: r.Content}
		r.Action, r.Content, r.Responder, r.Rule, r.Source, r.SourceHash = mcp.Decline, nil, string(policy.ByRule), t.guard, ruleFile, g.ruleHash
		r.Reason, r.IsProblem = "rule "+text.Quote(t.guard)+" declined the person's accept", true
	}
}

// generateContent fills in a form, with each choice's first option unless the answer varies.
func (g *generator) generateContent(t *formTemplate, varies bool) audit.Values {
	if t.form == nil {
		return nil
	}
	values := audit.Values{}
	for _, f := range t.form {
		switch {
		case f.Sensitive:
			values[f.Name] = audit.NewRedactedValue()
		case f.Type == form.Boolean:
			values[f.Name] = f.Required
		case f.Options == nil:
			values[f.Name] = audit.NewFingerprintValue(g.generateToken())
		case varies && g.drawBool(0.3):
			values[f.Name] = f.Options[g.random.IntN(len(f.Options))]
		default:
			values[f.Name] = f.Options[0]
		}
	}
	return values
}
