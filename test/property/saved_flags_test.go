package property

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A widenedQuestion is a question whose argument "target" has a value that ends in word, and also stands in the message.
type widenedQuestion struct {
	formRequest
	isCall bool
	// before and after surround the value in the message, and prefix precedes word in the value.
	before, prefix, word, after string
	// shape is how the value is nested in the arguments.
	shape string
}

func drawWidenedQuestion(t *rapid.T) (widenedQuestion, form.Content) {
	base, content := drawAnsweredForm(t)
	base.tool = cmp.Or(base.tool, "run")
	return widenedQuestion{
		formRequest: base, isCall: rapid.Bool().Draw(t, "is call"), word: "w17",
		before: specialText.Draw(t, "before") + drawOneOf(t, "separator", " ", `\`, "*", `"`, "/"), after: drawOneOf(t, "end", "?", "*", "\n!") + specialText.Draw(t, "after"),
		prefix: drawOneOf(t, "prefix", "", "T-", "a*", `it's "x" `, "line\n", "é "),
		shape:  drawOneOf(t, "shape", "flat", "nested", "arrays", "objects in an array"),
	}, content
}

func (q widenedQuestion) toLastExchange() *store.LastExchange {
	value := q.prefix + q.word
	request := q.formRequest
	request.message = q.before + value + q.after
	request.arguments = maps.Clone(q.arguments)
	request.arguments["target"] = map[string]any{
		"flat": value, "nested": map[string]any{"name": value, "kept": 1}, "arrays": []any{[]any{value}, value},
		"objects in an array": []any{map[string]any{"name": value, "kept": 1}, map[string]any{"name": value}},
	}[q.shape]
	last := request.toLastExchange()
	if q.isCall {
		last.Kind = store.AllowedCall
		last.Request = rules.Request{HomeDir: homeDir, Repository: q.repository, Server: q.server, IsUnknown: true}
	}
	return last
}

func (q widenedQuestion) drawOptions(t *rapid.T) answers.Options {
	options := answers.Options{Everywhere: rapid.Bool().Draw(t, "everywhere")}
	switch drawOneOf(t, "flag", "none", "match", "match", "any-args", "any-call") {
	case "match":
		name := map[string]string{"flat": "target", "nested": "target.name", "arrays": "target", "objects in an array": "target.name"}[q.shape]
		options.Matches = []string{name + "=" + rules.EscapeGlob(q.prefix) + "*"}
	case "any-args":
		options.AnyArguments = true
	case "any-call":
		options.AnyCall = !q.isCall
	}
	return options
}

// drawVariation changes one part of q, and reports whether options leave that part free. part is "" if nothing changed.
func (q widenedQuestion) drawVariation(t *rapid.T, options answers.Options) (other widenedQuestion, part string, isFree bool) {
	other = q
	areArgumentsFree := options.AnyCall || options.AnyArguments
	isValueFree := options.AnyCall || options.AnyArguments && q.isCall // otherwise it changes the message too
	switch part = drawOneOf(t, "part", "word", "two words", "prefix", "message", "other"); part {
	case "word":
		other.word = drawOneOf(t, "word", "w18", "Ünï_c.o-de@9")
		return other, part, isValueFree || options.Matches != nil
	case "two words":
		other.word = drawOneOf(t, "words", "w17 w18", "w17;x", "w/../x", "")
		return other, part, isValueFree
	case "prefix":
		other.prefix = "/" + q.prefix
		return other, part, isValueFree
	case "message":
		other.after += "x"
		return other, part, options.AnyCall || q.isCall
	}
	request, differs := drawDifferentQuestion(t, q.formRequest)
	other.formRequest = request
	switch {
	case !differs || request.message != q.message || request.tool == "" && q.isCall:
		return q, "", false
	case request.repository != q.repository:
		return other, "repository", options.Everywhere
	case request.server != q.server:
		return other, "server", false
	case request.tool != q.tool:
		return other, "tool", areArgumentsFree && !q.isCall
	case !reflect.DeepEqual(request.fields, q.fields):
		return other, "form", q.isCall
	}
	return other, "arguments", areArgumentsFree
}

func TestASavedAnswerIsAsWideAsItsFlagsSay(t *testing.T) {
	counts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		q, content := drawWidenedQuestion(t)
		options := q.drawOptions(t)
		last := q.toLastExchange()
		last.Action = mcp.Accept
		if !q.isCall {
			last.Content = content
		}
		if options.AnyCall || !q.isCall && rapid.Bool().Draw(t, "is declined") {
			last.Action, last.Content = mcp.Decline, nil
		}
		answer, err := answers.NewAnswer(last, options)
		if err != nil {
			t.Fatalf("not saved with %+v: %v", options, err)
		}
		p := &policy.Policy{RuleFiles: []*policy.RuleFile{parseRuleFile(policy.ScopeUser, "[[rule]]\n"+answer.TOML)}}
		isAnswered := func(q widenedQuestion) bool {
			return p.Decide(context.Background(), newEnvironment(), q.toLastExchange().ToSubjects()).Answer.Action == last.Action
		}
		if !isAnswered(q) {
			t.Fatalf("the same question is not answered by\n%s", answer.TOML)
		}
		for range 8 {
			other, part, isFree := q.drawVariation(t, options)
			if part == "" {
				continue
			}
			counts[isFree]++
			if isAnswered(other) != isFree {
				t.Fatalf("with another %s, expected answered = %t for %#v from\n%s", part, isFree, other, answer.TOML)
			}
		}
	})
	requireCoverage(t, "a difference that a flag names", counts[true])
	requireCoverage(t, "a difference that no flag names", counts[false])
}
