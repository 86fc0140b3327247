package answers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/shell"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// maxOfferBytes bounds a question that is compared with others, and so stored for the session.
const maxOfferBytes = 16 << 10

// FormatCommand returns the command that saves an exchange of a kind with options.
func FormatCommand(kind store.ExchangeKind, options Options) string {
	words := []string{"always"}
	if kind != store.FormExchange {
		words = []string{"allow"}
	}
	for _, match := range options.Matches {
		name, glob, _ := strings.Cut(match, "=")
		words = append(words, "--match", shellquote.Join(name)+"="+shell.Quote(glob))
	}
	if options.AnyArguments {
		words = append(words, "--any-args")
	}
	if options.AnyCall {
		words = append(words, "--any-call")
	}
	if options.Everywhere {
		words = append(words, "--everywhere")
	}
	if options.Lifetime != 0 {
		words = append(words, "--for", timeparse.FormatDuration(options.Lifetime))
	}
	return strings.Join(words, " ")
}

// An Offerer tells a person who has given the same answer twice how to save it. It saves nothing itself.
type Offerer struct {
	Session store.Session
	Policy  *policy.Policy
	// CommandPrefix is what a person types before a command such as "always".
	CommandPrefix string
}

// QueueOffer records the person's answer in last, and queues a notice if it repeats an earlier one. The caller holds the lock.
func (o Offerer) QueueOffer(last *store.LastExchange) error {
	if !o.Policy.ReadsUserFiles || o.Policy.Notices() == rules.OnlyProblems || checkSavable(last) != nil || last.IsTooLarge {
		return nil
	}
	isRepeated, err := o.recordExactQuestion(last)
	earlier, recentErr := o.addRecentAnswer(last)
	server := text.Truncate(last.Request.Server, 60)
	var notice string
	if isRepeated {
		notice = fmt.Sprintf("you have now given %s this answer twice; type %s%s to have it given for you", server, o.CommandPrefix, FormatCommand(last.Kind, Options{}))
	} else if answer, options := findWiderAnswer(last, earlier); answer != nil && o.Session.ClaimOnce(hashOfferTopic(last)) {
		notice = fmt.Sprintf("you have now given %s the same answer twice; type %s%s to have it given in %s, %s",
			server, o.CommandPrefix, FormatCommand(last.Kind, options), DescribeRepository(answer.Question.Repository), answer.DescribeScope())
	} else {
		return errors.Join(err, recentErr)
	}
	return errors.Join(err, recentErr, o.Session.AddAnswerNotice(last.Request.Server, text.EscapeControls(notice)))
}

// recordExactQuestion reports, once, that the very same question has had this answer before, in any session.
func (o Offerer) recordExactQuestion(last *store.LastExchange) (isRepeated bool, err error) {
	call, isKnown := mcp.GetSingleCall(last.Calls)
	if !isKnown || last.IsSensitive {
		return false, nil
	}
	request := &last.Request
	question := []string{request.Repository, request.Server, request.Message, digest.HashKey(listFieldNames(last)...)}
	if call != nil {
		question = append(question, call.Identity())
	}
	content, _ := text.EncodeJSON(last.Content) // it came from JSON
	return o.Session.Dir().RecordAnswer(digest.HashKey(question...), string(last.Action)+content)
}

// addRecentAnswer stores last, and returns the earlier exchanges on its topic, newest first. Exact answers that were saved count too.
func (o Offerer) addRecentAnswer(last *store.LastExchange) (earlier []*store.LastExchange, err error) {
	const maxSavedCount, maxInspectedCount = 5, 50
	if encoded, _ := text.EncodeJSON(last); len(encoded) > maxOfferBytes {
		return nil, nil
	}
	earlier, err = o.Session.AddRecentAnswer(last)
	earlier = slices.DeleteFunc(earlier, func(x *store.LastExchange) bool { return hashOfferTopic(x) != hashOfferTopic(last) })
	maxCount := len(earlier) + maxSavedCount
	for _, file := range o.Policy.RuleFiles {
		if !file.HoldsSavedAnswers || file.File == nil {
			continue
		}
		inspectedCount := 0
		for r := range file.File.SelectRules(rules.Query{Kinds: rules.CallKind | rules.RequestKind, Server: last.Request.Server, IsReversed: true}) {
			if !r.MatchesServer(last.Request.Server) {
				continue
			}
			if inspectedCount++; inspectedCount > maxInspectedCount || len(earlier) == maxCount {
				break
			}
			if r.Arguments() == "" || ParseRepository(r) != last.Request.Repository {
				continue
			}
			if sample := buildSample(r, last); sample != nil {
				sample.Content = r.Content
				earlier = append(earlier, sample)
			}
		}
	}
	return earlier, err
}

func listFieldNames(x *store.LastExchange) []string {
	if x.Request.Form() == nil {
		return nil
	}
	return slices.Sorted(slices.Values(x.Request.Form().FieldNames()))
}

// hashOfferTopic is equal for two forms of one server with the same fields, and for two calls of one tool.
func hashOfferTopic(x *store.LastExchange) string {
	parts := append([]string{string(x.Kind), x.Request.Server}, listFieldNames(x)...)
	if x.Kind != store.FormExchange {
		parts = append(parts, x.Calls[0].Tool)
	}
	return digest.HashKey(parts...)
}

// findWiderAnswer returns the narrowest answer that covers last and the newest of earlier with the same answer, or nil.
// It covers no exchange that was answered differently.
func findWiderAnswer(last *store.LastExchange, earlier []*store.LastExchange) (*Answer, Options) {
	const maxCommandBytes = 300
	isDifferent := func(x *store.LastExchange) bool {
		return x.Action != last.Action || labelContent(x) != labelContent(last)
	}
	for _, previous := range earlier {
		if isDifferent(previous) {
			continue
		}
		for _, options := range listWiderOptions(last, previous) {
			answer, err := NewAnswer(last, options)
			if err != nil || !matchesExchange(answer.rule, previous) {
				continue
			}
			command := FormatCommand(last.Kind, options)
			canBeTyped := len(command) <= maxCommandBytes && text.EscapeControls(command) == command
			isContradicted := slices.ContainsFunc(earlier, func(x *store.LastExchange) bool { return isDifferent(x) && matchesExchange(answer.rule, x) })
			if canBeTyped && !isContradicted {
				return answer, options
			}
			break // a wider command would not be the narrowest
		}
	}
	return nil, Options{}
}

// labelContent returns the answer in x as JSON, with labels in place of the options' values.
func labelContent(x *store.LastExchange) string {
	if len(x.Content) == 0 || x.Request.Form() == nil {
		return ""
	}
	encoded, _ := text.EncodeJSON(x.Request.Form().ApplyLabels(x.Content)) // it came from JSON or TOML
	return encoded
}

// listWiderOptions returns the options that may cover both exchanges, the narrowest first. It is empty for the same question.
func listWiderOptions(last, previous *store.LastExchange) (candidates []Options) {
	everywhere := last.Request.Repository != previous.Request.Repository
	call, _ := mcp.GetSingleCall(last.Calls)
	previousCall, _ := mcp.GetSingleCall(previous.Calls)
	haveCalls := call != nil && previousCall != nil
	isSameTool := haveCalls && call.Tool == previousCall.Tool
	isSameCall := isSameTool && call.CanonicalInput() == previousCall.CanonicalInput() || len(last.Calls)+len(previous.Calls) == 0
	switch {
	case isSameCall && everywhere:
		return []Options{{Everywhere: true}}
	case isSameCall:
		return nil
	case isSameTool:
		candidates = append(candidates, Options{Matches: listMatches(call, previousCall), Everywhere: everywhere})
	}
	if last.Kind != store.FormExchange { // two calls that differ by more than words are not nearly the same
		return slices.DeleteFunc(candidates, func(o Options) bool { return strings.Contains(strings.Join(o.Matches, " "), "**") })
	}
	candidates = append(candidates, Options{AnyArguments: true, Everywhere: everywhere})
	if haveCalls && !isSameTool {
		candidates = append(candidates, Options{AnyCall: true, Everywhere: everywhere})
	}
	return candidates
}

// listMatches returns a value of --match for each argument that both calls have, and in which they differ.
func listMatches(call, other *mcp.Call) (matches []string) {
	otherArguments := listArguments(other)
	for _, arg := range listArguments(call) {
		index, isFound := slices.BinarySearchFunc(otherArguments, arg, func(a, b *argument) int { return slices.Compare(a.path, b.path) })
		if !isFound {
			continue
		}
		both := argument{values: slices.Concat(arg.values, otherArguments[index].values)}
		switch {
		case slices.Contains(both.values, any(secret.MaskMarker)):
			matches = append(matches, arg.formatName()+"=**")
		case slices.Equal(arg.values, otherArguments[index].values):
		case slices.ContainsFunc(both.values, func(value any) bool { _, isText := value.(string); return !isText }):
			matches = append(matches, arg.formatName()+"=*")
		default:
			matches = append(matches, arg.formatName()+"="+generalizeValues(both.listTexts()))
		}
	}
	return matches
}
