package answers

import (
	"cmp"
	"os"
	"reflect"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// No real question has these, so only a rule that leaves a part free matches a sample that has one there.
const (
	sampleWord = "\U00020000"
	sampleText = "\ue000"
)

// buildSample returns an exchange that is as general as the saved rule r: each wildcard and each free part
// has a sample value. It takes the form from like. It is nil if r does not match it, as for another form.
func buildSample(r *rules.Rule, like *store.LastExchange) *store.LastExchange {
	isSameKind := r.HasStage(rules.OnCall) == (like.Kind != store.FormExchange)
	isSameServer := slices.Equal(r.Servers(), []string{like.Request.Server}) && r.HasSource(mcp.SourceProject) == like.Request.ShadowsUserServer
	if !r.IsSavedAnswer() || !isSameKind || !isSameServer || len(r.Repositories()) > 1 {
		return nil
	}
	sample := &store.LastExchange{Kind: like.Kind, Time: like.Time, Request: like.Request, Action: r.Action}
	sample.Request.Repository = cmp.Or(ParseRepository(r), sampleText)
	sample.Request.Message = sampleText
	if messages := r.Messages(); len(messages) == 1 {
		sample.Request.Message = messages[0]
	} else if globs := r.MessageGlobs(); len(globs) == 1 {
		sample.Request.Message = expandToSample(globs[0])
	}
	if r.Table()["tool"] != false {
		tool := sampleWord
		if tools := r.Tools(); len(tools) == 1 {
			tool = tools[0]
		}
		sample.Calls = []*mcp.Call{{Server: like.Request.Server, Tool: tool, Input: buildSampleInput(r)}}
	}
	if sample.Calls == nil && like.Kind != store.FormExchange || !matchesExchange(r, sample) {
		return nil
	}
	return sample
}

func expandToSample(glob string) string {
	return rules.ExpandGlob(glob, func(literal string) string { return literal }, sampleWord, sampleText)
}

func buildSampleInput(r *rules.Rule) string {
	if r.Arguments() != "" {
		return r.Arguments()
	}
	others, _ := r.Table()["other_arguments"].(string)
	call := mcp.Call{Input: cmp.Or(others, `{"`+sampleText+`":null}`)}
	table, _ := r.Table()["arguments"].(tomlfile.Table)
	addSampleValues(call.Arguments(), table)
	return call.CanonicalInput()
}

// addSampleValues leaves out a choice of globs, which no single value represents.
func addSampleValues(arguments map[string]any, globs tomlfile.Table) {
	for name, pattern := range globs {
		switch pattern := pattern.(type) {
		case string:
			arguments[name] = expandToSample(pattern)
		case tomlfile.Table:
			members, isObject := arguments[name].(map[string]any)
			if !isObject {
				members = map[string]any{}
			}
			addSampleValues(members, pattern)
			arguments[name] = members
		}
	}
}

// matchesExchange reports whether r matches x, whichever call raised it.
func matchesExchange(r *rules.Rule, x *store.LastExchange) bool {
	return !slices.ContainsFunc(x.ToSubjects(), func(s *rules.Subject) bool {
		evalContext := &rules.EvalContext{Now: x.Time, LookupEnv: os.LookupEnv}
		return !r.HasStage(s.Stage()) || r.Match(s, evalContext).Outcome != rules.Matched
	})
}

// covers reports whether the answer applies to everything that the saved rule r does.
func (a *Answer) covers(r *rules.Rule) bool {
	sample := buildSample(r, a.exchange)
	return sample != nil && matchesExchange(a.rule, sample)
}

// isSameAnswer reports whether r answers as a does.
func (a *Answer) isSameAnswer(r *rules.Rule) bool {
	return r.Action == a.Action && reflect.DeepEqual(r.Content, a.rule.Content)
}

// outlasts reports whether the answer expires no sooner than r.
func (a *Answer) outlasts(r *rules.Rule) bool {
	return a.rule.Until().IsZero() || !r.Until().IsZero() && !r.Until().After(a.rule.Until())
}
