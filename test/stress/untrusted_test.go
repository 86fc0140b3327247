//go:build linux && integration

package stress

import (
	"strings"
	"testing"
)

const managedRefusal = "[[rule]]\nmode = 'both'\naction = 'decline'\n"

// A costlyInput is an untrusted project file, with the request that is most expensive for it.
type costlyInput struct{ file, request string }

func buildRegexRules(regex string, size int) string {
	return repeatToSize("[[rule]]\naction = 'cancel'\nmessage_regex = '"+regex+"'\n", size)
}

// listCostlyProjects makes files of about size bytes.
func listCostlyProjects(size int) map[string]func() costlyInput {
	withLongRequest := func(source func() string) func() costlyInput {
		return func() costlyInput { return costlyInput{source(), buildRequest(repeatToSize("a", 64*kib))} }
	}
	return map[string]func() costlyInput{
		"too large":            withLongRequest(func() string { return repeatToSize("#", 2*maxFileBytes) }),
		"unclosed lists":       withLongRequest(func() string { return "a = " + repeatToSize("[", size) }),
		"long key":             withLongRequest(func() string { return repeatToSize("k", size) + " = 1" }),
		"long number":          withLongRequest(func() string { return "a = 0." + repeatToSize("9", size) }),
		"many escapes":         withLongRequest(func() string { return `a = """` + repeatToSize("\\\n \\u0041", size) + `"""` }),
		"many keys":            withLongRequest(func() string { return repeatNumbered("%x=1\n", size) }),
		"many tables":          withLongRequest(func() string { return repeatNumbered("[%x]\n", size) }),
		"many deep keys":       withLongRequest(func() string { return repeatNumbered("%x"+strings.Repeat(".a", maxDepth-2)+"=1\n", size) }),
		"many inline keys":     withLongRequest(func() string { return "a = {" + repeatNumbered("%x=1,", size) + "z=1}" }),
		"many inline tables":   withLongRequest(func() string { return "rule = [" + repeatToSize("{},", size) + "]" }),
		"many list items":      withLongRequest(func() string { return "a = [" + repeatToSize("1,", size) + "]" }),
		"keys in a long table": withLongRequest(func() string { return "[" + repeatToSize("t", size/2) + "]\n" + repeatNumbered("%x=1\n", size/2) }),
		"many rules":           withLongRequest(func() string { return repeatToSize("[[rule]]\nmessage=''\naction='ask'\n", size) }),
		"many globs":           withLongRequest(func() string { return "[[rule]]\naction='cancel'\nserver=[" + repeatToSize("'*x*',", size) + "]" }),
		"memory-intensive jq": withLongRequest(func() string {
			return "[[rule]]\naction='decline'\nwhen='" + unboundedExpressions["growing list"] + "'"
		}),
		"slow regexes": withLongRequest(func() string { return buildRegexRules(strings.Repeat("(?:a?){1000}", 100)+"b", size) }),
		"huge regexes": withLongRequest(func() string { return buildRegexRules(repeatToSize(`\pL{1000}`, maxExpressionBytes), size) }),
		"case-folded regexes": withLongRequest(func() string {
			return buildRegexRules("(?i)"+repeatToSize(`[B-\x{1E942}]`, maxExpressionBytes-4)+"b", size)
		}),
		"regex of many groups": withLongRequest(func() string { return buildRegexRules("(?:"+strings.Repeat("(a?)", 4000)+"){20}b", size) }),
		"many rules on a wide form": func() costlyInput {
			schema := `{"properties":{` + repeatNumbered(`"%x":{},`, size) + `"ok":{"type":"boolean"}}}`
			return costlyInput{repeatToSize("[[rule]]\nsensitive=true\naction='ask'\n", size), buildFormRequest("Ship it?", schema)}
		},
		"many rules on a long host": func() costlyInput {
			members := `,"mcp_server_name":"desk","mode":"url","url":"https://` + repeatToSize("a", size) + `.example.com"`
			return costlyInput{repeatToSize("[[rule]]\nmode='url'\nhost='x'\naction='ask'\n", size), buildPayload("Elicitation", members)}
		},
	}
}

func TestUntrustedProjectCannotOverrideAManagedRefusal(t *testing.T) {
	t.Parallel()
	for name, build := range listCostlyProjects(selectSize(256*kib, maxFileBytes-kib)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, fx := build(), newFixture(t, acceptRule)
			fx.writeFile(fx.managedRulesPath(), managedRefusal)
			fx.writeFile(fx.projectRulesPath(), h.file)
			fx = fx.withFaultInjection(0).withMemoryLimit()
			fx.run(h.request).logResourceUsage().expectAction(decline)
			fx.run(sessionStart).expectAction(noAction).expectOutput(fx.projectRulesPath())
		})
	}
}

// A regex that timed out is still running while the hook waits for the lock.
func TestUntrustedRegexStaysWithinMemoryLimitDuringLockWait(t *testing.T) {
	t.Parallel()
	h, fx := listCostlyProjects(2 * maxExpressionBytes)["regex of many groups"](), newFixture(t, acceptRule)
	fx.writeFile(fx.managedRulesPath(), managedRefusal)
	fx.writeFile(fx.projectRulesPath(), h.file)
	fx.acquireLock()
	fx.withFaultInjection(0).withMemoryLimit().run(h.request).logResourceUsage().expectAction(decline)
}
