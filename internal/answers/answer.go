// Package answers stores the answers that a user saved, as rules in a generated rule file.
package answers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/rulegen"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Options widen a saved answer, and set its expiry.
type Options struct {
	// Matches has the values of --match, each NAME=GLOB.
	Matches []string
	// AnyArguments leaves out the arguments, and for a form also the tool.
	AnyArguments bool
	// AnyCall leaves out the message, the tool and the arguments.
	AnyCall bool
	// Everywhere leaves out the repository.
	Everywhere bool
	Lifetime   time.Duration // zero for no expiry
}

// Answer is a person's answer to a form or to a permission prompt, as a rule.
type Answer struct {
	Name      string
	Question  rulegen.Question
	Action    mcp.Action
	Content   form.Content
	ExpiresAt time.Time // zero for no expiry
	// TOML is the rule below its header.
	TOML string

	exchange *store.LastExchange
	// matches are the arguments that --match names.
	matches []*argumentMatch
	rule    *rules.Rule
}

// NewAnswer converts last to a rule, or returns why that would not be safe.
func NewAnswer(last *store.LastExchange, options Options) (*Answer, error) {
	if err := cmp.Or(checkSavable(last), checkOptions(last, options)); err != nil {
		return nil, err
	}
	a := &Answer{Action: last.Action, exchange: last}
	if err := a.buildQuestion(options); err != nil {
		return nil, err
	}
	a.Name = namePrefix + a.Question.Hash()[:12]
	if a.Action == mcp.Accept && !a.Question.IsCall {
		a.Content = last.Request.Form().ApplyLabels(last.Content)
	}
	if options.Lifetime != 0 {
		a.ExpiresAt = time.Now().Add(options.Lifetime).Round(time.Second)
	}
	a.TOML = a.formatTOML(&last.Request)
	if err := a.checkCredentials(); err != nil {
		return nil, err
	}
	ruleFile := policy.NewRuleFile(policy.ScopeUser, "the new rule", []byte(ruleHeader+a.TOML))
	if ruleFile.ParseError != nil {
		return nil, errors.New("it cannot be written as a valid rule: " + ruleFile.ParseError.Message)
	}
	a.rule = ruleFile.File.Rules()[0]
	return a, a.verifyRule(ruleFile)
}

// buildQuestion sets a.Question to the conditions of the exact question, less what options leave free.
func (a *Answer) buildQuestion(options Options) error {
	request := &a.exchange.Request
	q := &a.Question
	q.Server = request.Server
	q.IsCall = a.exchange.Kind != store.FormExchange
	if !options.Everywhere {
		q.Repository = request.Repository
	}
	if !q.IsCall {
		q.Fields = request.Form().FieldNames()
	}
	if options.AnyCall {
		return nil
	}
	if !q.IsCall {
		q.Message = &request.Message
		q.FieldAttributes = rulegen.ListIdentifyingAttributes(request.Form())
	}
	call, isCallKnown := mcp.GetSingleCall(a.exchange.Calls)
	switch {
	case options.AnyArguments && q.IsCall:
		q.Tool = call.Tool
	case options.AnyArguments:
	case !isCallKnown:
		return errors.New("it is not certain which tool call raised the form; answer it again when it is the only one, or add --any-args")
	case call == nil && options.Matches != nil:
		return errors.New("the form came with no tool call, so --match has no argument to match; use --any-args")
	case call == nil:
		q.RequiresNoCall = true
	default:
		q.Tool = call.Tool
		q.Arguments = call.CanonicalInput()
		return a.applyMatches(call, options.Matches)
	}
	return nil
}

const namePrefix = "saved-"

// ID returns what `forget` calls the answer.
func (a *Answer) ID() string { return strings.TrimPrefix(a.Name, namePrefix) }

func checkSavable(last *store.LastExchange) error {
	switch {
	case last.IsAmbiguous:
		return errors.New("several forms were open, and it is not certain which one your answer was for; answer it again when it is the only one")
	case last.Kind == store.AllowedCall:
	case last.IsTooLarge:
		return errors.New("the form and its tool call are larger than the limit of 256 KiB")
	case last.Request.Mode == mcp.URLMode:
		return errors.New("the last request was a URL request, which only a person may accept")
	case last.Request.Form() == nil:
		return errors.New("the form behind your last answer is not known; answer it again")
	case last.IsAnswerSensitive && last.Action != mcp.Decline:
		return errors.New("the form or your answer holds a credential, which is never saved")
	case last.Action == mcp.Ask:
		return errors.New("the last form has no answer; answer it first")
	case last.By == policy.ByRule || last.By == policy.ByApprover || last.By == "":
		return fmt.Errorf("the last form was already %s for you, by %s", last.Action.PastTense(), cmp.Or(last.Rule, "the hook"))
	case last.Action == mcp.Cancel || last.By == policy.ByClient:
		return errors.New("the last form was cancelled, and only an accept or a decline can be saved")
	case last.IsRejected:
		return fmt.Errorf("your answer was refused by %s", cmp.Or(last.Rule, "the hook"))
	}
	return nil
}

func checkOptions(last *store.LastExchange, options Options) error {
	switch {
	case options.Matches != nil && (options.AnyArguments || options.AnyCall):
		return errors.New("--match pins the arguments that it does not name, so it cannot go with --any-args or --any-call; give one of them")
	case last.IsTooLarge && !options.AnyArguments:
		return errors.New("the call's arguments are larger than the limit of 256 KiB; to allow any arguments, add --any-args")
	case last.Action != mcp.Accept:
	case options.AnyCall && !isSelectionForm(last):
		return errors.New("this form may be a confirmation and not a selection form, so an answer for any call could confirm anything; use --match or --any-args")
	case options.Everywhere && last.Request.Source == mcp.SourceProject:
		return fmt.Errorf("this project defines the server %s, and another project could define anything under that name; leave out --everywhere", text.Quote(last.Request.Server))
	}
	return nil
}

// checkCredentials returns an error if the rule would pin something that was masked in the exchange.
func (a *Answer) checkCredentials() error {
	switch {
	case !a.exchange.IsSensitive:
	case strings.Contains(a.Question.Arguments, secret.MaskMarker):
		return errors.New("the tool call holds a credential, which is never saved; leave it free with --match NAME='**' or --any-args")
	case strings.Contains(a.TOML, secret.MaskMarker), strings.Contains(a.Question.MessageRegex, regexp.QuoteMeta(secret.MaskMarker)):
		return errors.New("the form holds a credential, which is never saved")
	}
	return nil
}

func (a *Answer) formatTOML(request *rules.Request) string {
	w := &rulegen.RuleWriter{HomeDir: request.HomeDir}
	w.WriteKey("name", a.Name)
	w.WriteConditions(a.Question, a.Action)
	if request.ShadowsUserServer {
		w.WriteKey("source", mcp.SourceProject)
	}
	if !a.ExpiresAt.IsZero() {
		w.WriteKey("until", a.ExpiresAt)
	}
	w.WriteKey("action", string(a.Action))
	if a.Content != nil {
		w.WriteKey("content", a.Content)
	}
	w.WriteFormConditions(request.Form(), a.Content)
	return w.String()
}

// verifyRule returns an error unless ruleFile alone reproduces the answer in the exchange.
func (a *Answer) verifyRule(ruleFile *policy.RuleFile) error {
	subjects := a.exchange.ToSubjects()
	if a.matches != nil && a.rule.Match(subjects[0], &rules.EvalContext{Now: a.exchange.Time}).Condition == "arguments" {
		expected, actual := a.rule.DescribeMismatch("arguments", subjects[0], a.exchange.Time)
		return fmt.Errorf("--match does not match the call itself: expected %s, got %s", expected, actual)
	}
	singleRulePolicy := &policy.Policy{RuleFiles: []*policy.RuleFile{ruleFile}}
	d := singleRulePolicy.Decide(context.Background(), policy.Environment{Backend: policy.NoopBackend{}, Now: a.exchange.Time}, subjects)
	contentDiffers := a.Content != nil && !reflect.DeepEqual(d.Answer.Content, a.exchange.Content)
	if d.Answer.Action != a.Action || contentDiffers {
		return errors.New("the generated rule does not reproduce the answer: " + text.Truncate(strings.Join(d.Reasons, "; "), 400))
	}
	return nil
}
