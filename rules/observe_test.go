package rules

import "testing"

func TestReadObserveSettingAfterSyntaxError(t *testing.T) {
	const setting, broken = "[settings]\nobserve = true\n", "[[rule]]\nserver = desk\n"
	for source, expected := range map[string]bool{
		setting + broken: true,
		broken + setting: true,
		"\ufeff[ settings ] # x\r\n'observe'=true # y\r\n[[":                             true,
		"settings.observe = true\n" + broken:                                             true,
		"settings = { observe = true }\n" + broken:                                       true,
		"[settings]\nrecord = [\n'content',\n]\nnotices = all\nobserve = true\n":         true,
		"[[rule]]\ncontent = { a = 1\n" + setting:                                        true,
		"[[rule]]\nserver = \"desk\n" + setting:                                          true,
		setting + "[[rule]]\nwhen = \"\"\"\ntrue\n[[rule]]\nwhen = \"\"\"\ntrue\n\"\"\"": true,

		"[settings]\n# observe = true\n" + broken:                                  false,
		"[settings]\nobserve = false\n" + broken:                                   false,
		setting + "observe = false\n":                                              false,
		"observe = true\n" + broken:                                                false,
		broken + "settings.observe = true\n":                                       false,
		"[settings]\n[rule.arguments]\nobserve = true\n" + broken:                  false,
		"[settings]\nrule]]\nobserve = true\n":                                     false,
		"[settings]\n[[rule\nobserve = true\n":                                     false,
		"[settings]\narguments = {\nobserve = true\n}\n" + broken:                  false,
		"[rule.settings]\nobserve = true\n" + broken:                               false,
		"[settings]\nnotices = 'observe = true'\n" + broken:                        false,
		broken + "reason = '''\n" + setting + "'''\n":                              false,
		broken + "reason = '''\n" + setting:                                        false,
		"[[rule]]\nreason = ''\n" + setting + "'''\n":                              false,
		"[[rule]]\nwhen = '''\ntrue\n[[rule]]\nreason = '''\n" + setting + "'''\n": false,
		"a = \"\\": false,
	} {
		if _, err := Parse("", []byte(source)); err == nil {
			t.Errorf("%q has no error", source)
		}
		if actual, _ := ReadObserveSetting([]byte(source)); actual != expected {
			t.Errorf("%q: expected %v, got %v", source, expected, actual)
		}
	}
}
