package answers

import (
	"cmp"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// Describe says what is answered, as in: accept "Which region?" with region="Europe".
func (a *Answer) Describe() string {
	q := a.Question
	question := "the form with the fields " + text.QuoteList(q.Fields)
	switch {
	case q.IsCall:
		return "approve " + q.Tool + " with no permission prompt"
	case q.MessageGlob != "":
		question = text.Quote(q.MessageGlob)
	case q.Message != nil || q.MessageRegex != "":
		question = text.Quote(a.exchange.Request.Message)
	}
	if len(a.Content) > 0 {
		question += " with " + audit.Values(a.Content).FormatPairs().Truncate(400)
	}
	return string(a.Action) + " " + question
}

// DescribeScope says which questions the answer is given to, as in: for this form from pick_region with no arguments.
func (a *Answer) DescribeScope() string {
	q := a.Question
	switch {
	case q.IsCall:
		return "for calls of " + q.Tool + " with " + a.describeArguments()
	case q.RequiresNoCall:
		return "for this message and these fields, when no tool call is open"
	case q.Tool != "":
		return "for this form from " + q.Tool + " with " + a.describeArguments()
	case q.Message != nil:
		return "for this message and this form, whatever the tool and its arguments"
	}
	return "for any message, tool and arguments"
}

func (a *Answer) describeArguments() string {
	arguments := a.Question.Arguments
	switch {
	case arguments == "":
		return "any arguments"
	case a.matches == nil && arguments == "{}":
		return "no arguments"
	case a.matches == nil:
		return "the arguments " + text.Truncate(arguments, 200)
	}
	var clauses []string
	for _, m := range a.matches {
		clauses = append(clauses, m.describe())
	}
	if arguments == "{}" {
		return strings.Join(clauses, " and ") + " and no other argument"
	}
	return strings.Join(clauses, " and ") + " and otherwise exactly " + text.Truncate(arguments, 200)
}

func (m *argumentMatch) describe() string {
	switch {
	case slices.Contains(m.globs, "**"):
		return "any text as " + m.formatName()
	case slices.Equal(m.globs, []string{"*"}):
		return "any one word as " + m.formatName()
	}
	return "any " + m.formatName() + " like " + strings.ReplaceAll(text.QuoteList(m.globs), `", "`, `" or "`)
}

// DescribeRepository returns repository, or for "" the words for all of them.
func DescribeRepository(repository string) string { return cmp.Or(repository, "every repository") }

// describeQuestion names the question of a saved rule, for a list.
func describeQuestion(r *rules.Rule) string {
	question := "any form with the saved fields"
	regex, _ := r.Table()["message_regex"].(string)
	switch {
	case r.HasStage(rules.OnCall):
		question = "the permission prompt"
	case r.Messages() != nil:
		question = text.Quote(r.Messages()[0])
	case r.MessageGlobs() != nil:
		question = text.Quote(r.MessageGlobs()[0])
	case regex != "":
		question = "/" + text.Truncate(regex, 120) + "/"
	}
	if tools := r.Tools(); tools != nil {
		question += " for " + tools[0]
	}
	arguments := r.Arguments()
	others, _ := r.Table()["other_arguments"].(string)
	if table, isTable := r.Table()["arguments"].(tomlfile.Table); isTable && len(table) == 0 {
		arguments = "with any arguments"
	} else if isTable {
		arguments = strings.TrimSuffix(tomlfile.FormatValue(table)+" and "+cmp.Or(others, "any others"), " and {}")
	}
	if arguments != "" && arguments != "{}" {
		question += " " + text.Truncate(arguments, 200)
	}
	return question
}
