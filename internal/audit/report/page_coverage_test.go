package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/template/parse"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/fleet"
	"elicit-hook/internal/ruleset"
	"elicit-hook/policy"
	"elicit-hook/test/samplelog"
)

// instrumentBranches prepends a unique marker to list and to each branch below it, and returns the markers.
func instrumentBranches(tree *parse.Tree, list *parse.ListNode) (markers []string) {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		markers = slices.Concat(markers, instrumentBranches(tree, branch.List), instrumentBranches(tree, branch.ElseList))
	}
	location, _ := tree.ErrorContext(list)
	marker := fmt.Sprintf("[%s #%d]", location, len(markers))
	list.Nodes = slices.Insert(list.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText, Text: []byte(marker)}))
	return append(markers, marker)
}

// The compiler does not check the field names in a template, so a stale name fails only when its branch runs.
func TestEveryTemplateBranchExecutes(t *testing.T) {
	templates, err := parseTemplates()
	if err != nil {
		t.Fatal(err)
	}
	var markers []string
	for _, template := range templates.Templates() {
		if !parse.IsEmptyTree(template.Tree.Root) {
			markers = append(markers, instrumentBranches(template.Tree, template.Tree.Root)...)
		}
	}
	if len(markers) == 0 {
		t.Fatal("no branch was instrumented")
	}
	for _, report := range buildCoverageReports(t) {
		page, err := report.renderPage(templates)
		if err != nil {
			t.Fatal(err)
		}
		markers = slices.DeleteFunc(markers, func(marker string) bool { return strings.Contains(string(page), marker) })
	}
	for _, marker := range markers {
		t.Errorf("no report executes the branch at %s; add one to buildCoverageReports", marker)
	}
}

func buildCoverageReports(t *testing.T) []*Report {
	t.Helper()
	stateDir := t.TempDir()
	if err := samplelog.Write(stateDir, 500, 1, noon); err != nil {
		t.Fatal(err)
	}
	const observed = `,"observed":[{"rule":"%d","source":"new.toml","action":"decline"}]`
	var distinctRecords []string
	for i := range maxKeyCount + 1 {
		distinctRecords = append(distinctRecords,
			accepted+fmt.Sprintf(`,"server":"s%[1]d","user":"u%[1]d","rule":"r%[1]d","problem":true,"reason":"failure"`+observed, i, i))
	}
	rareCases := writeLog(t,
		asked+fmt.Sprintf(observed, 1),
		asked+`,"url":"https://example.com/"`,
		accepted+`,"rule":"used","overrode":{}`,
		answered+`"action":"accept","doubtful":true`,
		`"event":"request","action":"accept","by":"memory"`,
		`"event":"request","action":"accept","by":"delegate"`,
		`"event":"request","action":"cancel","by":"client"`,
		`"event":"call","action":"ask","tool":{"name":"drop","input":{"table":"tmp"}}`,
		`"event":"outcome","request":8,"outcome":"failed"`)
	corruptLog := writeLog(t, accepted, `"event":"requ`, accepted)

	const usedRule = "[[rule]]\nname = 'used'\naction = 'decline'\n"
	loadPolicy := func(sources ...string) *policy.Policy {
		p := &policy.Policy{}
		for _, source := range sources {
			p.RuleFiles = append(p.RuleFiles, ruleset.ReadFile(policy.ScopeExplicit, writeTempFile(t, "rules.toml", source)))
		}
		return p
	}
	edited := buildReport(t, Options{Policy: loadPolicy(usedRule), HasCopiedLogs: true}, rareCases, corruptLog, corruptLog)
	edited.LateCount = 1
	edited.Chains[0].Notes = []string{"a note"}
	collected := buildReport(t, Options{HasCopiedLogs: true, FilterDescription: "--user=x"},
		writeLog(t, call+`"decline","policy":[{"source":"a"},{"source":"b"},{"source":"/elicit-hook.d/always.toml"}]`, ran+`"override"`),
		writeLog(t, call+`"accept"`, ran+`"prompt"`), writeLog(t, call+`"none"`, ran+`"permissions"`))
	collected.Rules.Collected.IsTruncated = true
	log := writeLog(t, accepted)
	head, _ := log.ReadLastHead()
	checkpoints := []fleet.Checkpoint{{Head: head}}
	return []*Report{
		edited,
		collected,
		buildReport(t, Options{Checkpoints: checkpoints}, log),
		buildReport(t, Options{Checkpoints: checkpoints}, log, writeLog(t, asked)),
		buildReport(t, Options{Checkpoints: checkpoints, FilterDescription: "--user=x", Policy: loadPolicy(usedRule)}),
		buildReport(t, Options{}, audit.NewLog(stateDir)),
		buildReport(t, Options{}, writeLog(t)),
		buildReport(t, Options{Until: noon}, writeLog(t, asked)),
		buildReport(t, Options{Since: noon}, writeLog(t, distinctRecords...)),
		buildReport(t, Options{Since: noon, Until: noon.Add(time.Hour), Policy: loadPolicy(usedRule+"[[rule]]\naction = 'pass'\n", "[")}, writeLog(t)),
	}
}
