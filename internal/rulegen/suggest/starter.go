package suggest

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/rulegen"
	"elicit-hook/internal/tomlfile"
)

// unknownMarker marks a condition that the user must write. No real request matches it.
const unknownMarker = "FILL_IN"

// GenerateStarterRule returns a rule with the action ask for the exchange in records. The answer, if there is one, supplies the
// values that were logged as plain text.
func GenerateStarterRule(records []*audit.Record, options Options) (string, error) {
	rebuilt := options.rebuildRequest(records...)
	w := &rulegen.RuleWriter{IsFromLog: rebuilt.isFromLog, HomeDir: rebuilt.request.HomeDir}
	w.WriteComment("From record %d. To have it answered, uncomment the content, write a value in place of each <...>,", records[0].Seq)
	w.WriteComment(`and change the action to "accept".`)
	q := markUnknownParts(w, rebuilt)
	if q.RequiresNoCall {
		w.WriteComment("No tool call was seen, so it applies only when none is open.")
	} else {
		w.WriteComment(`Or keep "ask" and add: remember = "8h"`)
	}
	w.BeginRule(q, mcp.Ask)
	writeContent(w, records[0].Form, findAnswerContent(records))
	w.WriteFormConditions(rebuilt.request.Form(), nil)
	if parseValidRules(w.String()) == nil {
		return "", errors.New("the last form cannot be written as a valid rule; see it with `elicit-hook log`, and write one by hand")
	}
	return w.String(), nil
}

// markUnknownParts returns the question with unknownMarker in each unknown part, and writes a comment on each.
func markUnknownParts(w *rulegen.RuleWriter, logged loggedRequest) rulegen.Question {
	q := logged.question
	if q.Repository == "" {
		w.WriteComment("The project is not known. This matches nothing until you write its directory in place of /%s.", unknownMarker)
		q.Repository = "/" + unknownMarker
	}
	if !logged.isComplete {
		w.WriteComment("Part of the request is masked or cut in the log. This matches nothing until you check the fields,")
		w.WriteComment("and write the whole message in place of the one that starts with %s.", unknownMarker)
		message := unknownMarker + " " + *q.Message
		q.Message = &message
	}
	if !q.RequiresNoCall && q.Arguments == "" {
		w.WriteComment("The call is not known in full, or is sensitive. This matches nothing until you write it in place of %s.", unknownMarker)
		q.Tool = cmp.Or(q.Tool, unknownMarker)
		q.Arguments = `{"` + unknownMarker + `":"all of the arguments, as JSON"}`
	}
	return q
}

// findAnswerContent returns the logged answer, or nil if its record is ambiguous or partial.
func findAnswerContent(records []*audit.Record) audit.Values {
	answer := records[0]
	for _, r := range records {
		if r.Event == audit.EventResult {
			answer = r
		}
	}
	if answer.IsAmbiguous || answer.IsPartial {
		return nil
	}
	return applyLabels(answer)
}

// writeContent writes a commented-out key for each field. An unknown value gets a placeholder that is not valid TOML, so it can
// never be sent.
func writeContent(w *rulegen.RuleWriter, fields []audit.Field, content audit.Values) {
	if len(fields) == 0 {
		w.WriteComment("content = {}")
	}
	var variables []string
	for _, f := range fields {
		description := strings.Join(strings.Fields(f.Describe()+". "+f.Title+" "+f.Description), " ")
		value := content[f.Name]
		switch {
		case f.Sensitive:
			variable := buildVariableName(f.Name)
			variables = append(variables, variable)
			w.WriteComment("compute.%s = %s  # %s", tomlfile.FormatKey(f.Name), tomlfile.FormatValue("$ENV."+variable), description)
		case value == nil || isRedacted(value):
			w.WriteComment("content.%s = <...>  # %s", tomlfile.FormatKey(f.Name), description)
		default:
			w.WriteComment("content.%s = %s  # %s", tomlfile.FormatKey(f.Name), tomlfile.FormatValue(value), description)
		}
	}
	if variables != nil {
		w.WriteComment("env = %s", tomlfile.FormatValue(variables))
	}
}

func buildVariableName(field string) string {
	words := regexp.MustCompile(`\w+`).FindAllString(field, -1)
	return "MCP_" + strings.ToUpper(strings.Join(words, "_"))
}
