package report

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/ruleset"
	"elicit-hook/policy"
	"elicit-hook/rules"
	"elicit-hook/test/samplelog"
)

var noon = time.Date(2026, 6, 30, 12, 0, 0, 0, time.UTC)

// writeLog chains records, each given as the inside of a JSON object. They are a minute apart from noon.
func writeLog(t *testing.T, records ...string) audit.Log {
	t.Helper()
	var lines strings.Builder
	prev := fmt.Sprintf("%064d", 0)
	for i, fields := range records {
		timestamp := noon.Add(time.Duration(i) * time.Minute).Format(audit.TimeLayout)
		line := fmt.Sprintf(`{"v":1,"seq":%d,"time":%q,%s,"prev":%q}`, i+1, timestamp, fields, prev)
		lines.WriteString(line + "\n")
		prev = digest.SHA256(line)
	}
	return audit.Log{Dir: filepath.Dir(writeTempFile(t, "000000000001.jsonl", lines.String()))}
}

func writeTempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func buildReport(t *testing.T, o Options, logs ...audit.Log) *Report {
	t.Helper()
	o.Logs, o.Now = logs, noon
	if !o.HasCopiedLogs {
		o.Policy = cmp.Or(o.Policy, &policy.Policy{})
	}
	r, err := Build(o, func(audit.Line) {})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func renderHTML(t *testing.T, r *Report) string {
	t.Helper()
	page, err := r.HTML()
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func assertEqual(t *testing.T, actual []string, expected ...string) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("got  %q\nexpected %q", actual, expected)
	}
}

const (
	asked    = `"event":"request","action":"ask"`
	accepted = `"event":"request","action":"accept","by":"rule"`
	answered = `"event":"result","by":"person",`
	call     = `"event":"call","by":"rule","rule":"auto","action":`
	ran      = `"event":"outcome","request":1,"outcome":"succeeded","approved_by":`
)

func TestAnExchangeCountsOnce(t *testing.T) {
	const ambiguous = answered + `"doubtful":true,"candidates":[1,2],`
	for name, c := range map[string]struct {
		Options           Options
		records, expected []string
	}{
		"by a rule":               {records: []string{accepted}, expected: []string{"1 accepted rule"}},
		"no result":               {records: []string{asked + `,"by":"rule"`}, expected: []string{"1 unanswered nobody"}},
		"no request":              {records: []string{answered + `"action":"cancel"`}, expected: []string{"1 cancelled person"}},
		"other events":            {records: []string{`"event":"trust"`, `"event":"error","request":1`}},
		"call by rule":            {records: []string{call + `"accept"`, ran + `"rule"`}, expected: []string{"1 accepted rule"}},
		"call by prompt":          {records: []string{call + `"accept"`, ran + `"prompt"`}, expected: []string{"1 accepted prompt"}},
		"call by override":        {records: []string{call + `"decline"`, ran + `"override"`}, expected: []string{"1 accepted override"}},
		"form of a prompted call": {records: []string{accepted, ran + `"prompt"`}, expected: []string{"1 accepted rule"}},
		"out of order": {
			records:  []string{asked, asked, answered + `"request":2,"action":"decline"`, answered + `"request":1,"action":"accept"`},
			expected: []string{"2 declined person", "1 accepted person"},
		},
		"doubtful": {
			records:  []string{asked, asked, ambiguous + `"action":"accept"`, ambiguous + `"action":"cancel"`},
			expected: []string{"2 doubtful unknown", "1 doubtful unknown"},
		},
		"answered after until": {
			Options:  Options{Until: noon},
			records:  []string{asked, accepted, answered + `"request":1,"action":"decline"`},
			expected: []string{"1 declined person"},
		},
		"asked before since": {
			Options:  Options{Since: noon.Add(time.Minute)},
			records:  []string{asked, accepted, answered + `"request":1,"action":"decline"`},
			expected: []string{"2 accepted rule"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := buildReport(t, c.Options, writeLog(t, c.records...))
			var actual []string
			for _, x := range r.RecentExchanges {
				actual = append(actual, fmt.Sprint(x.First.Seq, x.Outcome, x.Responder))
			}
			assertEqual(t, actual, c.expected...)
			if r.Counts.Total != int64(len(c.expected)) {
				t.Errorf("the total is %d", r.Counts.Total)
			}
		})
	}
}

func TestResultJoinsRequestOnlyWithinWindow(t *testing.T) {
	for distance, lateCount := range map[int]int64{audit.JoinWindowSize: 0, audit.JoinWindowSize + 1: 1} {
		records := append(slices.Repeat([]string{asked}, distance), answered+`"request":1,"action":"accept"`)
		r := buildReport(t, Options{}, writeLog(t, records...))
		if r.Counts.Total != int64(distance)+lateCount || r.LateCount != lateCount || r.Counts.Outcomes[Accepted] != 1 || len(r.RecentExchanges) != maxRecentCount {
			t.Errorf("%d records apart: got %+v, %d late and %d recent", distance, r.Counts, r.LateCount, len(r.RecentExchanges))
		}
	}
}

func TestLogsAreJoinedSeparately(t *testing.T) {
	r := buildReport(t, Options{}, writeLog(t, asked), writeLog(t, asked, answered+`"request":1,"action":"accept"`))
	if r.Counts.Outcomes != [outcomeCount]int64{Accepted: 1, Unanswered: 1} || len(r.Chains) != 2 {
		t.Errorf("got %v from %d logs", r.Counts.Outcomes, len(r.Chains))
	}
}

func TestCountsMatchRecords(t *testing.T) {
	dir := t.TempDir()
	if err := samplelog.Write(dir, 3000, 1, noon); err != nil {
		t.Fatal(err)
	}
	var requestCount, formCount, topServerCount, acceptCount, manualCount, timelineCount int64
	isPrompted := map[int64]bool{}
	_, err := audit.NewLog(dir).Verify(nil, func(line audit.Line) {
		isPrompted[line.Seq()] = line.Field("action") == "ask"
		for n, matches := range map[*int64]bool{
			&requestCount:   audit.Event(line.Field("event")).StartsExchange(),
			&formCount:      line.Field("event") == "request",
			&topServerCount: audit.Event(line.Field("event")).StartsExchange() && line.Field("server") == "release-desk",
			&acceptCount:    line.Field("action") == "accept" || line.Field("approved_by") == "prompt" && isPrompted[line.Get("request").Int()],
			&manualCount:    line.Field("by") == "person",
		} {
			if matches {
				*n++
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	r := buildReport(t, Options{}, audit.NewLog(dir))
	for _, p := range r.Timeline.ListPeriods() {
		timelineCount += p.Counts.Total
	}
	actual := []int64{r.Counts.Total, timelineCount, r.Forms.Total, r.Servers.ListTop(1)[0].Counts.Total, r.Counts.Outcomes[Accepted], r.Counts.ManualCount()}
	if expected := []int64{requestCount, requestCount, formCount, topServerCount, acceptCount, manualCount}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestForms(t *testing.T) {
	const tool = accepted + `,"tool":{"name":"drop"},`
	r := buildReport(t, Options{}, writeLog(t,
		tool+`"message":"Drop a?"`, tool+`"message":"Drop b?"`, tool+`"message":"Drop c?"`,
		accepted+`,"message":"Pay 5?"`, accepted+`,"message":"Pay 70?"`, accepted+`,"message":"Quit?"`,
		tool+`"message":"Why?","form":[{"name":"reason"},{"name":"sure"}]`))
	var actual []string
	for _, row := range r.Forms.ListTop(9) {
		actual = append(actual, fmt.Sprintf("%d %s [%s] %t", row.Counts.Total, row.SampleMessage, row.Key.Fields, row.HasVariants))
	}
	assertEqual(t, actual, "3 Drop c? [] true", "2 Pay 70? [] true", "1 Quit? [] false", "1 Why? [reason, sure] false")
}

func TestRules(t *testing.T) {
	var source strings.Builder
	for _, name := range []string{"here", "moved", "elsewhere", "overridden", "idle"} {
		fmt.Fprintf(&source, "[[rule]]\nname = %q\naction = 'decline'\n", name)
	}
	ruleFile := ruleset.ReadFile(policy.ScopeExplicit, writeTempFile(t, "rules.toml", source.String()+"[[rule]]\naction = 'cancel'\n[[rule]]\naction = 'pass'\n"))
	p := &policy.Policy{RuleFiles: []*policy.RuleFile{ruleFile, ruleset.ReadFile(policy.ScopeExplicit, writeTempFile(t, "broken.toml", "["))}}
	log := writeLog(t,
		accepted+fmt.Sprintf(`,"rule":"here","source":%q,"overrode":{"rule":"overridden","source":%[1]q}`, ruleFile.Path),
		accepted+fmt.Sprintf(`,"rule":"moved","source":"old.toml","source_hash":%q`, ruleFile.Hash),
		accepted+`,"rule":"elsewhere","source":"other.toml"`, accepted+`,"rule":"elsewhere","source":"other.toml"`)
	list := func(rows []*Row[Rule]) (list []string) {
		for _, row := range rows {
			list = append(list, fmt.Sprintf("%s %d %s", row.Key.Label(), row.Counts.Total, row.Key.Action))
		}
		return list
	}
	localUsage := buildReport(t, Options{Policy: p}, log).Rules
	assertEqual(t, list(localUsage.ListUsed(9)), "elsewhere 2 ", "here 1 decline", "moved 1 decline", "overridden 1 decline")
	assertEqual(t, list(localUsage.ListUnused()), "elsewhere 0 decline", "idle 0 decline", "rule 6 0 cancel")
	if localUsage.PassRuleCount != 1 || len(localUsage.InvalidFiles) != 1 {
		t.Errorf("got %d pass rules and the broken files %v", localUsage.PassRuleCount, localUsage.InvalidFiles)
	}
	assertEqual(t, list(buildReport(t, Options{Policy: p, HasCopiedLogs: true}, log).Rules.ListUnused()), "idle 0 decline", "rule 6 0 cancel")
}

func TestProblems(t *testing.T) {
	validationMessage := rules.ValidationError{Err: errors.New("no value; is it unset?")}.Error()
	skipped := fmt.Sprintf(`,"skipped":[{"rule":"a","why":%q},{"rule":"b","why":"when: false"}]`, validationMessage)
	formatProblem := func(reason string) string { return fmt.Sprintf(`%s,"problem":true,"reason":%q`, asked, reason) }
	validationRow := `misfit rule "a": ` + validationMessage
	for record, expected := range map[string][]string{
		asked + `,"reason":"no rule matched"`: nil,
		accepted + skipped:                    {validationRow},
		formatProblem(`no rule matched; rule "a": `+validationMessage) + skipped:     {validationRow},
		formatProblem(`rule 3: when failed; rule "a": `+validationMessage) + skipped: {validationRow, "fault rule 3: when failed"},
		formatProblem("the delegate: " + validationMessage):                          {"misfit the delegate: " + validationMessage},
		formatProblem("rule 1: reached its limit of 5 per 1h"):                       {"limit rule 1: reached its limit of 5 per 1h"},
		formatProblem("rule 1 declined the person's accept") + `,"overrode":{}`:      nil,
		formatProblem("rule 1 failed; rule 1 declined it") + `,"overrode":{}`:        {"fault rule 1 failed; rule 1 declined it"},
		`"event":"recovery","reason":"a write was cut short"`:                        {"fault a write was cut short"},
	} {
		var actual []string
		for _, row := range buildReport(t, Options{}, writeLog(t, record)).Problems.ListTop(9) {
			actual = append(actual, fmt.Sprintf("%s %s", row.Key.Kind, row.Key.Description))
		}
		assertEqual(t, actual, expected...)
	}
}

func TestProblemsAreClassifiedByCode(t *testing.T) {
	const skipped = `,"skipped":[{"rule":"a","why":"schema violation","code":"invalid_content"},{"rule":"b","why":"content does not fit"}]`
	const skippedRow = `misfit rule "a": schema violation`
	formatProblem := func(code policy.Code, reason string) string {
		return fmt.Sprintf(`%s,"problem":true,"code":%q,"reason":%q`, asked, code, reason)
	}
	for record, expected := range map[string][]string{
		formatProblem(policy.CodeLimitReached, "quota exhausted"):                            {"limit quota exhausted"},
		formatProblem(policy.CodeInvalidContent, "schema violation"):                         {"misfit schema violation"},
		formatProblem(policy.CodeEvalError, "jq: reached its limit"):                         {"fault jq: reached its limit"},
		formatProblem(policy.CodeResultRule, "overridden; twice"):                            nil,
		formatProblem(policy.CodeInvalidContent, "0 matches; a: schema violation") + skipped: {skippedRow},
		formatProblem(policy.CodeEvalError, "jq failed; a: schema violation") + skipped:      {skippedRow, "fault jq failed"},
	} {
		var actual []string
		for _, row := range buildReport(t, Options{}, writeLog(t, record)).Problems.ListTop(9) {
			actual = append(actual, fmt.Sprintf("%s %s", row.Key.Kind, row.Key.Description))
		}
		assertEqual(t, actual, expected...)
	}
}

func TestCorruptLineIsReportedAndSkipped(t *testing.T) {
	log := writeLog(t, accepted, `"event":"requ`, accepted, `"event":"request","time":7,"form":3,"skipped":"x","content":[]`)
	r := buildReport(t, Options{}, log)
	if chain := r.Chains[0]; r.Counts.Total != 3 || chain.CorruptLineCount != 1 || !strings.Contains(chain.Tampering, "record 2") {
		t.Errorf("got %d exchanges and %+v", r.Counts.Total, chain)
	}
	if page := renderHTML(t, r); !strings.Contains(page, "cannot be trusted") || strings.Contains(page, "intact") {
		t.Error("the page does not warn of it")
	}
}
