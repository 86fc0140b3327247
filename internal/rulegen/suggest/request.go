package suggest

import (
	"context"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/rulegen"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Options holds the inputs other than the log.
type Options struct {
	// LastExchanges are the sessions' last exchanges, which hold arguments that the log redacts.
	LastExchanges []*store.LastExchange
	// FindRepository returns the repository of a directory where Claude Code started.
	FindRepository func(projectDir string) string
	HomeDir        string
	Now            time.Time
}

// A loggedRequest is a request that was rebuilt from the log or from a stored exchange.
type loggedRequest struct {
	request *rules.Request
	calls   []*mcp.Call
	// question has no tool, or no arguments, if they are not known.
	question rulegen.Question
	// isComplete says that nothing in the request is masked or truncated.
	isComplete bool
	// isFromLog says that the form was rebuilt from a record, which lacks some of its attributes.
	isFromLog bool
}

// applyLabels returns a record's content with option labels in place of values.
// Some servers renumber their options each time, so only the label identifies the selection.
func applyLabels(r *audit.Record) form.Content {
	return form.Parse(r.BuildSchema(), "").ApplyLabels(r.Content)
}

// rebuildRequest returns the question of an exchange, given its records.
func (options Options) rebuildRequest(records ...*audit.Record) loggedRequest {
	r := records[0]
	logged := loggedRequest{isComplete: !r.IsPartial, isFromLog: true}
	isCallKnown := !r.IsPartial && r.Tools == nil
	areArgumentsKnown := r.Tool != nil && isExact(map[string]any(r.Tool.Input))
	if last := options.findLastExchange(records); last != nil {
		logged = loggedRequest{request: &last.Request, calls: last.Calls, isComplete: true}
		_, isCallKnown = mcp.GetSingleCall(last.Calls)
		areArgumentsKnown = true
	} else {
		logged.request = rules.NewRequest(rules.Request{
			Server: r.Server, Mode: r.Mode, Message: r.Message, Schema: r.BuildSchema(),
			HomeDir: options.HomeDir, ProjectDir: r.ProjectDir, Cwd: r.ProjectDir, Repository: options.FindRepository(r.ProjectDir),
		})
		for _, tool := range r.Calls() {
			input, _ := text.EncodeJSON(tool.Input) // it came from JSON
			logged.calls = append(logged.calls, mcp.NewCall(r.Server, tool.Name, input))
		}
	}
	logged.question = rulegen.Question{
		Repository: logged.request.Repository, Server: logged.request.Server, Message: &logged.request.Message,
		Fields: append([]string{}, logged.request.Form().FieldNames()...), RequiresNoCall: len(logged.calls) == 0,
	}
	if isCallKnown && len(logged.calls) > 0 {
		logged.question.Tool = logged.calls[0].Tool
		if areArgumentsKnown {
			logged.question.Arguments = logged.calls[0].CanonicalInput()
		}
	}
	return logged
}

// findLastExchange returns the stored exchange that records belong to, if it is complete, or nil.
func (options Options) findLastExchange(records []*audit.Record) *store.LastExchange {
	for _, last := range options.LastExchanges {
		isSameExchange := func(r *audit.Record) bool {
			return r.Seq == last.Seq && r.Session == last.Request.Session && r.Server == last.Request.Server
		}
		if slices.ContainsFunc(records, isSameExchange) && !last.IsSensitive && last.Request.Form() != nil {
			return last
		}
	}
	return nil
}

// decide evaluates the request against p.
func (logged loggedRequest) decide(p *policy.Policy, now time.Time) policy.Decision {
	return p.Decide(context.Background(), policy.Environment{Backend: policy.NoopBackend{}, Now: now, LookupEnv: os.LookupEnv}, rules.NewSubjects(logged.request, logged.calls))
}

// isExact reports whether a logged value equals the original. Decoding a record may round a fraction or a large number.
func isExact(value any) bool {
	isInexact := func(member any) bool { return !isExact(member) }
	switch value := value.(type) {
	case float64:
		return value == math.Trunc(value) && math.Abs(value) < 1<<53
	case []any:
		return !slices.ContainsFunc(value, isInexact)
	case map[string]any:
		return !isRedacted(value) && isExact(slices.Collect(maps.Values(value)))
	}
	return !isRedacted(value)
}

func isRedacted(value any) bool {
	_, hasMarker := audit.FormatRedacted(value)
	return hasMarker
}
