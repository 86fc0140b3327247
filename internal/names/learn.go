package names

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// maxEventNameCount is the most arguments of a call, or fields of a form, that are learned. More are the keys of a map.
const maxEventNameCount = 50

// ListCallNames returns the names in call.
func ListCallNames(call *mcp.Call) []store.SeenName {
	tool := store.SeenName{Kind: rules.ToolName, Server: call.Server, Text: call.Tool}
	return append(listEventNames(rules.ArgumentName, call.Server, call.Tool, slices.Sorted(maps.Keys(call.Arguments()))), tool)
}

// ListRequestNames returns the names in request. calls are those that may have raised it.
func ListRequestNames(request *rules.Request, calls []*mcp.Call) []store.SeenName {
	var tool string
	if call, _ := mcp.GetSingleCall(calls); call != nil {
		tool = call.Tool
	}
	var fields []string
	if request.Form() != nil {
		fields = request.Form().FieldNames()
	}
	return listEventNames(rules.FieldName, request.Server, tool, fields)
}

// listEventNames returns the name of server, followed by texts as names of a kind.
func listEventNames(kind rules.NameKind, server, tool string, texts []string) []store.SeenName {
	names := []store.SeenName{{Kind: rules.ServerName, Server: server, Text: server}}
	if len(texts) > maxEventNameCount {
		return names
	}
	for _, nameText := range texts {
		names = append(names, store.SeenName{Kind: kind, Server: server, Tool: tool, Text: nameText})
	}
	return names
}

// isLearnable reports whether name is short and printable. An argument or a field must not look like a key
// of a map either: a path, an address or an ID. A rule's name that is not learnable is never reported.
func isLearnable(kind rules.NameKind, name string) bool {
	const maxNameBytes, maxDigitCount = 80, 5
	if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return false
	}
	isMapKey := strings.ContainsAny(name, `/\@=`) || len(extractDigits(name)) > maxDigitCount
	return !isMapKey || kind == rules.ServerName || kind == rules.ToolName
}

// A Learner stores the names of one event, and queues a notice for each name in a rule that is a typo of one.
type Learner struct {
	Session store.Session
	Policy  *policy.Policy
	// ListConfiguredServers is called only before a notice.
	ListConfiguredServers func() Servers
}

// Learn handles the result of ListCallNames or ListRequestNames.
func (l Learner) Learn(eventNames []store.SeenName) error {
	server := eventNames[0].Server
	eventNames = slices.DeleteFunc(eventNames, func(name store.SeenName) bool {
		return !isLearnable(rules.ServerName, name.Server) || name.Tool != "" && !isLearnable(rules.ToolName, name.Tool) || !isLearnable(name.Kind, name.Text)
	})
	loadSecrets := sync.OnceValue(func() *secret.ValueSet {
		secrets, _ := l.Session.LoadSecrets() // only a write can fail
		return secrets
	})
	hasNoSecret := func(name store.SeenName) bool {
		existsBeforeValues := name.Kind == rules.ServerName || name.Kind == rules.ToolName
		joined := name.Server + " " + name.Tool + " " + name.Text
		return secret.DetectTokens(joined) == nil && (existsBeforeValues || loadSecrets().Mask(name.Text, secret.DetectTokens) == name.Text)
	}
	if err := l.Session.Dir().RecordNames(server, eventNames, hasNoSecret); err != nil {
		return err
	}
	return l.queueNotices(server, eventNames)
}

// queueNotices reads the whole catalog only for a name that is close to one of eventNames, and only once.
func (l Learner) queueNotices(server string, eventNames []store.SeenName) (err error) {
	const maxClaimCount = 5 // later events report the rest
	dir := l.Session.Dir()
	loadCatalog := sync.OnceValue(func() Catalog { return LoadCatalog(dir, l.ListConfiguredServers()) })
	aliases := l.Policy.ListAliases(server)
	eventCatalog := Catalog{eventNames, func(string) rules.Aliases { return aliases }}
	mayMeanServer := eventCatalog.newServerFilter(server)
	claimCount := 0
	for _, ruleFile := range l.Policy.ListCurrentFiles() {
		if !ruleFile.Trusted { // its size and its jq must not delay the hook
			continue
		}
		// The comparison decodes every rule, so an indexed file gets it once for each set of names.
		var checkKey string
		if ruleFile.File != nil && ruleFile.File.IsIndexed() && !ruleFile.HoldsSavedAnswers {
			checkKey = HashNames(eventNames, ruleFile)
			if dir.AreNamesChecked(checkKey) {
				continue
			}
		}
		for _, rule := range listRules(ruleFile) {
			if servers := rule.Servers(); servers != nil && !slices.ContainsFunc(servers, mayMeanServer) {
				continue
			}
			for _, suspect := range eventCatalog.findUnknownNames(rule) {
				if !suspect.IsMisspelt || claimCount == maxClaimCount {
					continue
				}
				isFirst, claimErr := dir.ClaimNameNotice(digest.HashKey(rule.ComputeDigest(), string(suspect.Kind), suspect.Text))
				err = errors.Join(err, claimErr)
				if !isFirst {
					continue
				}
				claimCount++
				for _, finding := range loadCatalog().findUnknownNames(rule) {
					if finding.Name == suspect.Name && finding.IsMisspelt {
						err = errors.Join(err, l.Session.AddProblemNotice(server, text.EscapeControls(finding.buildDiagnostic(ruleFile.File).Error())))
					}
				}
			}
		}
		if checkKey != "" && claimCount < maxClaimCount && err == nil {
			err = dir.MarkNamesChecked(checkKey)
		}
	}
	return err
}

// HashNames identifies a comparison of eventNames with the current content of files.
func HashNames(eventNames []store.SeenName, files ...*policy.RuleFile) string {
	var parts []string
	for _, file := range files {
		parts = append(parts, file.Hash)
	}
	for _, name := range eventNames {
		parts = append(parts, string(name.Kind), name.Tool, name.Text)
	}
	return digest.HashKey(parts...)
}
