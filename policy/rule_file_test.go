package policy_test

import (
	"path/filepath"
	"testing"

	"elicit-hook/policy"
	"elicit-hook/rules"
)

func TestHasResultGuard(t *testing.T) {
	const delegate = `rule = [{ server = "s", action = "delegate", command = ["boss"] }]`
	for expected, cases := range map[bool][]testCase{
		true: {
			{Name: "a broken managed file", Managed: "["},
			{Name: "a result rule", User: `rule = [{ on = "result", action = "decline" }]`},
			{Name: "an approver", Project: delegate},
		},
		false: {
			{Name: "a broken user file", User: "["},
			{Name: "a result rule that passes", User: `rule = [{ on = "result", action = "pass" }]`},
			{Name: "a request rule", User: `rule = [{ action = "decline" }]`},
			{Name: "another server's rule", User: `rule = [{ on = "result", server = "other", action = "decline" }]`},
			{Name: "an approver without trust", Project: delegate, Untrusted: true},
		},
	} {
		for _, c := range cases {
			if loadPolicy(t, c).HasResultGuard("s") != expected {
				t.Errorf("with %s, HasResultGuard = %v", c.Name, !expected)
			}
		}
	}
}

func TestNoticesComeFromTheFirstActiveFile(t *testing.T) {
	const problemsOnlySource = `settings.notices = "problems"`
	for expected, cases := range map[rules.Notices][]testCase{
		"problems": {{Name: "a file without the setting above it", Managed: "# empty", User: problemsOnlySource}},
		rules.AllNotices: {
			{Name: "a broken file", User: "["},
			{Name: "no trust", Project: problemsOnlySource, Untrusted: true},
			{Name: "disabled commands", Project: problemsOnlySource, CommandsDisabled: true},
		},
	} {
		for _, c := range cases {
			if actual := loadPolicy(t, c).Notices(); actual != expected {
				t.Errorf("with %s, Notices = %q; expected %q", c.Name, actual, expected)
			}
		}
	}
}

func TestOnlyAProjectStartsWithoutTrust(t *testing.T) {
	for scope, expected := range map[policy.Scope]bool{policy.ScopeManaged: true, policy.ScopeProject: false, policy.ScopeUser: true, policy.ScopeExplicit: true} {
		if policy.NewRuleFile(scope, "rules.toml", nil).Trusted != expected {
			t.Errorf("a %s file starts with Trusted = %v", scope, !expected)
		}
	}
}

func TestOnlyARelativePathStartsAtTheRuleFile(t *testing.T) {
	dir := t.TempDir()
	absolute := filepath.Join(t.TempDir(), "approve")
	ruleFile := policy.NewRuleFile(policy.ScopeUser, filepath.Join(dir, "rules.toml"), nil)
	for program, expected := range map[string]string{"sh": "sh", absolute: absolute, "./approve": filepath.Join(dir, "approve")} {
		actual := ruleFile.ResolveCommand(rules.Command{Args: []string{program, "./argument"}})
		checkList(t, program, actual.Args, []string{expected, "./argument"})
	}
}

func TestRuleRefNamesASharedScope(t *testing.T) {
	for scope, prefix := range map[policy.Scope]string{policy.ScopeManaged: "managed ", policy.ScopeProject: "project ", policy.ScopeUser: ""} {
		ruleFile := policy.NewRuleFile(scope, "rules.toml", []byte(`rule = [{ name = "no", action = "decline" }]`))
		rule := ruleFile.File.Rules()[0]
		actual := policy.RuleRef{RuleFile: ruleFile, Rule: rule}.String()
		if expected := prefix + rule.Label(); actual != expected {
			t.Errorf("got %q; expected %q", actual, expected)
		}
	}
}
