package report

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// maxCollectedFileCount bounds the rule files that are tracked, and the versions that are cached.
const maxCollectedFileCount = 20_000

// CollectedRules finds the rules of copied logs in their versions directories. The active rules are those in the
// latest version of each file that a log names. Rules with the same ID, action and file name are one rule on all machines.
type CollectedRules struct {
	// MissingFiles lists the files whose latest version was not collected, or does not have its hash.
	MissingFiles []Text
	// HasSavedAnswers is set if a log names saved answers, which are never copied to versions.
	HasSavedAnswers bool
	// IsTruncated is set if the logs name more than maxCollectedFileCount files.
	IsTruncated bool

	logs        []audit.Log
	latestLists []string // of each log, the JSON of the latest policy field
	latestFiles map[fileID]audit.PolicyFile
	versions    map[fileVersion]*ruleVersion
	rows        map[collectedRuleID]*Row[Rule]
}

type fileID struct {
	logIndex int
	path     string
}

type fileVersion struct {
	fileID
	hash string
}

type collectedRuleID struct {
	id, fileName string
	action       mcp.Action
}

// A ruleVersion is one version of a rule file.
type ruleVersion struct {
	isMissing, isInvalid bool
	passRuleCount        int
	rows                 []*Row[Rule]
	rowsByName           map[string]*Row[Rule]
}

func newCollectedRules(logs []audit.Log) *CollectedRules {
	return &CollectedRules{
		logs: logs, latestLists: make([]string, len(logs)), latestFiles: map[fileID]audit.PolicyFile{},
		versions: map[fileVersion]*ruleVersion{}, rows: map[collectedRuleID]*Row[Rule]{},
	}
}

// trackFiles notes the rule files that were in force for entry.
func (c *CollectedRules) trackFiles(entry *audit.Entry) {
	if latest := c.latestLists[entry.LogIndex]; latest != "" && strings.Contains(entry.Line.Text, latest) { // most records need no parsing
		return
	}
	files := entry.Line.Get("policy")
	if files.Exists() {
		c.latestLists[entry.LogIndex] = files.Raw
	}
	for _, file := range files.ForEach {
		id := fileID{entry.LogIndex, strings.Clone(file.Get("source").Str)}
		_, isTracked := c.latestFiles[id]
		status := file.Get("standing").Str
		switch {
		case status == "last good": // the record also lists the current version
		case !isTracked && len(c.latestFiles) == maxCollectedFileCount:
			c.IsTruncated = true
		default:
			c.latestFiles[id] = audit.PolicyFile{Hash: strings.Clone(file.Get("hash").Str), Status: strings.Clone(status)}
		}
	}
}

// findRow returns the row of the rule with name in a version of file, or nil. An empty hash means the latest version.
func (c *CollectedRules) findRow(file fileID, hash, name string) *Row[Rule] {
	if hash == "" {
		hash = c.latestFiles[file].Hash
	}
	return c.loadVersion(file, hash).rowsByName[name]
}

func (c *CollectedRules) loadVersion(file fileID, hash string) *ruleVersion {
	if version := c.versions[fileVersion{file, hash}]; version != nil {
		return version
	}
	if len(c.versions) == maxCollectedFileCount {
		clear(c.versions)
	}
	file.path = strings.Clone(file.path)
	version := &ruleVersion{rowsByName: map[string]*Row[Rule]{}}
	c.versions[fileVersion{file, strings.Clone(hash)}] = version
	source, err := store.Dir(filepath.Dir(c.logs[file.logIndex].Dir)).ReadVersion(hash)
	if err != nil {
		version.isMissing = true
		return version
	}
	parsed, parseErr := rules.Parse(file.path, source)
	if parseErr != nil {
		version.isInvalid = true
		return version
	}
	fileName := file.path[strings.LastIndexAny(file.path, `/\`)+1:]
	for _, rule := range parsed.Rules() {
		if rule.Action == mcp.Pass {
			version.passRuleCount++
			continue
		}
		id := collectedRuleID{rule.ID(), fileName, rule.Action}
		if c.rows[id] == nil {
			c.rows[id] = &Row[Rule]{Key: Rule{newText(rule.Name), newText(file.path), rule.Action}, insertionOrder: int64(len(c.rows))}
		}
		version.rows = append(version.rows, c.rows[id])
		version.rowsByName[text.Truncate(rule.Name, maxNameBytes)] = c.rows[id]
	}
	return version
}

// fillUsage adds the rules of the latest versions to usage, and as inactive those that decided only in earlier ones.
func (c *CollectedRules) fillUsage(usage *RuleUsage) {
	isActive := map[*Row[Rule]]bool{}
	compareFiles := func(a, b fileID) int { return cmp.Or(a.logIndex-b.logIndex, cmp.Compare(a.path, b.path)) }
	for _, id := range slices.SortedFunc(maps.Keys(c.latestFiles), compareFiles) {
		file := c.latestFiles[id]
		if file.Status == "observing" {
			continue
		}
		version := c.loadVersion(id, file.Hash)
		switch {
		case version.isInvalid || file.Status == "broken":
			usage.InvalidFiles = append(usage.InvalidFiles, Text(id.path))
		case version.isMissing && audit.IsSavedAnswersFile(id.path):
			c.HasSavedAnswers = true
		case version.isMissing:
			c.MissingFiles = append(c.MissingFiles, Text(id.path+" of "+c.logs[id.logIndex].Dir))
		}
		usage.PassRuleCount += version.passRuleCount
		for _, row := range version.rows {
			if !isActive[row] {
				usage.activeRows = append(usage.activeRows, row)
			}
			isActive[row] = true
		}
	}
	for _, row := range slices.SortedFunc(maps.Values(c.rows), func(a, b *Row[Rule]) int { return cmp.Compare(a.insertionOrder, b.insertionOrder) }) {
		if !isActive[row] && row.Counts.Total > 0 {
			row.Key.Action = ""
			usage.retiredRows = append(usage.retiredRows, row)
		}
	}
}
