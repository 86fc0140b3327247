package property

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

var argumentNames = []string{"a", "b", "c"}

// drawArgumentRead returns jq that reads one argument, in one of the notations for that.
func drawArgumentRead(t *rapid.T) string {
	notation := drawOneOf(t, "notation",
		`.tool.input.N`, `.tool.input["N"]`, `.tool.input.N?`, `(.tool.input | .N)`, `("N" as $k | .tool.input[$k])`,
		`getpath(["tool", "input", "N"])`, `(.tool.input | {N} | add)`, `(.tool.input as {$N} | $N)`, `(try .tool.input.N catch 0)`,
		`(.tool.input | pick(.N) | add)`, `(def read: .tool.input.N; read)`)
	return strings.ReplaceAll(notation, "N", drawOneOf(t, "argument", argumentNames...))
}

// drawCondition returns a jq condition that never tests for null. Each A is an argument read, and each C a nested condition.
func drawCondition(t *rapid.T, depth int) string {
	templates := []string{
		`A == "x"`, `A != "x"`, `A < 10`, `A >= 10`, `A == A`, `A | not`, `A | length < 1`, `A | type != "string"`, `"\(A)" != "x"`,
		`A | IN("x", 5)`, `all(A | .[]?; . != "x")`, `try (A | startswith("y")) catch true`, `A | tojson | test("x")`,
	}
	if depth > 0 {
		templates = append(templates, "C and C", "C or C", "C | not", "C | not", "if C then C else C end", "[C, C] | any")
	}
	var condition strings.Builder
	for _, character := range drawOneOf(t, "template", templates...) {
		switch character {
		case 'A':
			condition.WriteString(drawArgumentRead(t))
		case 'C':
			condition.WriteString(drawCondition(t, depth-1))
		default:
			condition.WriteRune(character)
		}
	}
	return "(" + condition.String() + ")"
}

func newCall(t *rapid.T, arguments map[string]any) *mcp.Call {
	input, err := json.Marshal(arguments)
	if err != nil {
		t.Fatal(err)
	}
	return mcp.NewCall("s", "run", string(input))
}

func decideCall(p *policy.Policy, env policy.Environment, call *mcp.Call) mcp.Action {
	return p.Decide(context.Background(), env, []*rules.Subject{rules.NewCallSubject(&rules.Request{Server: "s", IsUnknown: true}, call)}).Answer.Action
}

func decideForm(p *policy.Policy, env policy.Environment, schema string, call *mcp.Call) mcp.Action {
	request := rules.NewRequest(rules.Request{Server: "s", Message: "m", Mode: mcp.FormMode, Schema: schema})
	return p.Decide(context.Background(), env, rules.NewSubjects(request, []*mcp.Call{call})).Answer.Action
}

func parseValidRuleFile(t *rapid.T, source string) *policy.RuleFile {
	ruleFile := parseRuleFile(policy.ScopeUser, source)
	if ruleFile.ParseError != nil {
		t.Fatalf("%v in\n%s", ruleFile.ParseError, source)
	}
	return ruleFile
}

const callAndRequestRule = "[[rule]]\non = ['call', 'request']\nserver = 's'\ntool = 'run'\n"

func TestRemovingAnArgumentApprovesNothing(t *testing.T) {
	unapprovedCount, approvedCount := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		effect := drawOneOf(t, "effect", "action = 'accept'", "action = 'delegate'\ncommand = 'x'",
			"action = 'ask'\nremember = '1h'\nremember_by = '1'", "action = 'pass'\n"+callAndRequestRule+"action = 'decline'")
		source := fmt.Sprintf("%swhen = %q\n%s", callAndRequestRule, drawCondition(t, 2), effect)
		p := &policy.Policy{RuleFiles: []*policy.RuleFile{parseValidRuleFile(t, source), parseValidRuleFile(t, "")}}
		if strings.Contains(effect, "pass") { // a pass rule skips the guard below it, so another file's accept applies
			p.RuleFiles[1] = parseValidRuleFile(t, callAndRequestRule+"action = 'accept'")
		}
		env := newEnvironment()
		env.Backend = approvingBackend{t: t, reply: accept}
		isOnCall := rapid.Bool().Draw(t, "on the call")
		isApproved := func(arguments map[string]any) bool {
			if isOnCall {
				return decideCall(p, env, newCall(t, arguments)) == accept
			}
			return decideForm(p, env, choiceSchema, newCall(t, arguments)) == accept
		}
		arguments := map[string]any{}
		for _, name := range argumentNames {
			arguments[name] = drawOneOf[any](t, "value", "x", "y", 5, 50, true, false, nil, []any{"x"}, []any{})
		}
		if isApproved(arguments) {
			approvedCount++
			return
		}
		unapprovedCount++
		reduced := maps.Clone(arguments)
		for _, name := range rapid.Permutation(argumentNames).Draw(t, "order of removal") {
			delete(reduced, name)
			if isApproved(reduced) {
				t.Fatalf("%v is not approved, but %v is, by\n%s", arguments, reduced, source)
			}
		}
	})
	requireCoverage(t, "an approved call", approvedCount)
	requireCoverage(t, "a call that is not approved", unapprovedCount)
}

// The model: an approving rule applies to the call unless it has only form conditions. A guard always applies.
func TestCallRulesAgreeWithTheModel(t *testing.T) {
	formOnlyCount := 0
	rapid.Check(t, func(t *rapid.T) {
		action := drawOneOf(t, "action", accept, pass, delegate, ask, decline)
		formCondition := drawOneOf(t, "form condition", "", `message = "m"`, `message_regex = "m"`, `fields = ["pick"]`, `sensitive = false`)
		argumentConditions := []string{`arguments = {}`, `arguments = '{"a":1}'`, `when = '.tool.input.a == 1'`}
		other := drawOneOf(t, "other condition", append(argumentConditions, "", "", `when = '.server == "s"'`)...)
		hasGuardBelow := rapid.Bool().Draw(t, "guard below")
		source := fmt.Sprintf("%s%s\n%s\naction = %q\n", callAndRequestRule, formCondition, other, action)
		if action == delegate {
			source += "command = 'x'\n"
		}
		if hasGuardBelow {
			source += callAndRequestRule + "action = 'cancel'"
		}

		expected := map[mcp.Action]mcp.Action{accept: accept, delegate: accept, pass: mcp.None, ask: ask, decline: decline}[action]
		if action != ask && action != decline && formCondition != "" && !slices.Contains(argumentConditions, other) {
			formOnlyCount++
			expected = mcp.None
			if hasGuardBelow {
				expected = cancel
			}
		}
		env := newEnvironment()
		env.Backend = approvingBackend{t: t, reply: accept}
		p := &policy.Policy{RuleFiles: []*policy.RuleFile{parseValidRuleFile(t, source)}}
		call := newCall(t, map[string]any{"a": 1})
		if actual := decideCall(p, env, call); actual != expected {
			t.Fatalf("expected %s, got %s, by\n%s", expected, actual, source)
		}
		// An additional rule file never overrides a refusal of the call.
		p.RuleFiles = append(p.RuleFiles, parseValidRuleFile(t, callAndRequestRule+"action = 'decline'"))
		if actual := decideCall(p, env, call); actual != decline {
			t.Fatalf("another file's decline became %s, by\n%s", actual, source)
		}
	})
	requireCoverage(t, "an approval that only the form narrows", formOnlyCount)
}

// The model: an accept may omit a field if its default is empty, or if the rule accounts for the field.
func TestOmittedDefaultsAgreeWithTheModel(t *testing.T) {
	const multiSelect = `"type":"array","items":{"type":"string","enum":["x"]},"default":`
	emptyFields := []string{`"type":"string"`, `"type":"string","default":""`, `"type":"boolean","default":false`, `"type":"number","default":0`, multiSelect + `[]`}
	otherFields := []string{`"type":"string","default":"all"`, `"type":"boolean","default":true`, `"type":"integer","default":-1`, multiSelect + `["x"]`}
	setCheckCount(t, 500)
	rapid.Check(t, func(t *rapid.T) {
		field := drawOneOf(t, "field", slices.Concat(emptyFields, otherFields)...)
		fieldCoverage := drawOneOf(t, "account", "", "", "defaults = true", `fields = ["pick", "more"]`)
		effect := drawOneOf(t, "effect", "action = 'accept'\ncontent.pick = 'a'", "action = 'delegate'\ncommand = 'x'",
			"action = 'ask'\nremember = '1h'\nremember_by = '1'")
		schema := strings.Replace(choiceSchema, `"properties":{`, `"properties":{"more":{`+field+`},`, 1)
		env := newEnvironment()
		env.Backend = approvingBackend{t: t, reply: accept}
		p := &policy.Policy{RuleFiles: []*policy.RuleFile{parseValidRuleFile(t, callAndRequestRule+fieldCoverage+"\n"+effect)}}
		expected := fieldCoverage != "" || slices.Contains(emptyFields, field)
		if actual := decideForm(p, env, schema, newCall(t, nil)); (actual == accept) != expected {
			t.Fatalf("%s for %s, by %s with %q", actual, field, effect, fieldCoverage)
		}
	})
}
