package rules

import (
	"context"
	"errors"
	"fmt"

	"elicit-hook/internal/tomlfile"
)

// ListCompileErrors compiles every regex and jq expression, and returns the error of each that fails, in line order.
func (f *File) ListCompileErrors() (compileErrors []*tomlfile.Error) {
	runCheck := func(position tomlfile.KeyPosition, label string, compile func(context.Context) error) {
		_, err := runWithLimits(&ResourceLimits{}, func(ctx context.Context) (struct{}, error) { return struct{}{}, compile(ctx) })
		if err == nil {
			return
		}
		fileErr := f.Document.Errorf(position, "%s %s", label, FormatErrorDetail(err))
		if evalErr, ok := errors.AsType[*EvalError](err); ok {
			fileErr.Excerpt = evalErr.Excerpt
		}
		compileErrors = append(compileErrors, fileErr)
	}
	for i, r := range f.Rules() {
		if regex := getCondition[regexCondition](r); regex.source != "" {
			runCheck(tomlfile.KeyPosition{Table: "rule", Index: i, Key: "message_regex"}, r.Label()+": message_regex", func(context.Context) error {
				_, err := regex.compile(regexSearch{isAnchored: r.CanAccept()})
				return err
			})
		}
		for _, e := range r.ListExpressions() {
			runCheck(tomlfile.KeyPosition{Table: "rule", Index: i, Key: e.Key}, r.Label()+": "+e.Label, e.JQ.Validate)
		}
	}
	for i, n := range f.Notify {
		if n.When != nil {
			runCheck(tomlfile.KeyPosition{Table: "notify", Index: i, Key: "when"}, fmt.Sprintf("notify %d: when", i+1), n.When.Validate)
		}
	}
	tomlfile.SortByLine(compileErrors)
	return compileErrors
}
