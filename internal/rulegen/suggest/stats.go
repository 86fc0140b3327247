// Package suggest generates rules from logged answers. It writes no file.
package suggest

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
)

// maxFormCount bounds memory. The log is read backward, so only the least recently seen forms are ignored beyond it.
const maxFormCount = 400_000

// answerStats summarises the answers to one form in one repository. It is compact, because there may be maxFormCount of them.
type answerStats struct {
	segment         unique.Handle[string]
	offset          uint32 // of the latest answer in its segment
	acceptCount     uint32
	declineCount    uint32
	contentHash     uint32 // a hash of the latest answer, with the attributes of its fields
	toolHash        uint32 // a hash of the name of the tool that was called for it
	argumentsHash   uint32 // a hash of that call's arguments
	firstAnswerTime uint32 // Unix seconds

	toolDiffers, argumentsDiffer bool
	// isDisqualified is set if the content varied, or the form was cancelled, overridden, possibly refused or redacted.
	isDisqualified bool
}

// A statsCollector holds the answerStats of every form in the log.
type statsCollector struct {
	seed        maphash.Seed
	statsByForm map[uint64]answerStats
	// ambiguousRequests holds the requests that a refusal may have belonged to.
	ambiguousRequests map[int64]bool
	findRepository    func(projectDir string) string
}

// collectStats reads the whole log backward, and calls onLine with each line.
func collectStats(log audit.Log, findRepository func(string) string, onLine func(audit.Line)) (*statsCollector, error) {
	s := &statsCollector{seed: maphash.MakeSeed(), statsByForm: map[uint64]answerStats{}, ambiguousRequests: map[int64]bool{}, findRepository: findRepository}
	for line, err := range log.ReadBackward() {
		if err != nil {
			return nil, err
		}
		onLine(line)
		event := audit.Event(line.Field("event"))
		switch {
		case event == audit.EventResult && line.IsRecord():
			s.addResult(line)
		case event == audit.EventRequest && len(s.ambiguousRequests) > 0 && s.ambiguousRequests[line.Seq()]:
			delete(s.ambiguousRequests, line.Seq())
			s.updateStats(line, func(stats *answerStats) { stats.isDisqualified = true })
		}
	}
	return s, nil
}

// addResult counts a user's answer, or disqualifies the form of a result that contradicts a rule.
func (s *statsCollector) addResult(line audit.Line) {
	action := mcp.Action(line.Field("action"))
	by := policy.Responder(line.Field("by"))
	switch {
	case by == policy.ByClient:
	case gjson.Get(line.Text, "request").Int() == 0: // it is not known which request this answers
		if action != mcp.Accept {
			for _, seq := range gjson.Get(line.Text, "candidates").ForEach {
				s.ambiguousRequests[seq.Int()] = true
			}
		}
	case by == policy.ByUnknown && action == mcp.Accept:
	case by != policy.ByPerson, action == mcp.Cancel, strings.Contains(line.Text, `"partial":true`):
		s.updateStats(line, func(stats *answerStats) { stats.isDisqualified = true })
	default:
		s.updateStats(line, func(stats *answerStats) { s.addAnswer(stats, line, action) })
	}
}

// updateStats applies modify to the statistics of the form in line.
func (s *statsCollector) updateStats(line audit.Line, modify func(*answerStats)) {
	if line.Field("mode") != string(mcp.FormMode) {
		return
	}
	var names []string
	for _, field := range gjson.Get(line.Text, "form").ForEach {
		names = append(names, field.Get("name").Raw)
	}
	slices.Sort(names)
	repository := s.findRepository(line.Field("project_dir"))
	key := maphash.Comparable(s.seed, [4]string{repository, line.Field("server"), line.Field("message"), strings.Join(names, ",")})
	if stats, known := s.statsByForm[key]; known || len(s.statsByForm) < maxFormCount {
		modify(&stats)
		s.statsByForm[key] = stats
	}
}

func (s *statsCollector) addAnswer(stats *answerStats, line audit.Line, action mcp.Action) {
	hash := func(value string) uint32 { return uint32(maphash.String(s.seed, value)) }
	answer := gjson.Get(line.Text, "content").Raw
	tool := gjson.Get(line.Text, "tool")
	if strings.Contains(line.Text, `"labels":`) {
		if r, err := line.Decode(); err == nil {
			answer, _ = text.EncodeJSON(applyLabels(r)) // it came from JSON
		}
	}
	contentHash := hash(answer + joinFieldAttributes(line))
	toolHash := hash(tool.Get("name").Str)
	argumentsHash := hash(tool.Get("input").Raw)
	if stats.acceptCount+stats.declineCount == 0 { // the first answer that is read is the latest
		stats.segment, stats.offset = unique.Make(line.Segment), uint32(line.Offset)
		stats.contentHash, stats.toolHash, stats.argumentsHash = contentHash, toolHash, argumentsHash
	}
	hasSeveralCalls := gjson.Get(line.Text, "tools").Exists()
	stats.isDisqualified = stats.isDisqualified || contentHash != stats.contentHash
	stats.toolDiffers = stats.toolDiffers || toolHash != stats.toolHash || hasSeveralCalls
	stats.argumentsDiffer = stats.argumentsDiffer || argumentsHash != stats.argumentsHash
	if action == mcp.Accept {
		stats.acceptCount++
	} else {
		stats.declineCount++
	}
	answerTime, _ := time.Parse(time.RFC3339, line.Field("time"))
	stats.firstAnswerTime = uint32(answerTime.Unix())
}

// joinFieldAttributes returns the type, title and description of each field. The same value under other attributes is another answer.
func joinFieldAttributes(line audit.Line) string {
	var parts []string
	for _, field := range gjson.Get(line.Text, "form").ForEach {
		parts = append(parts, field.Get("[name,type,title]").Raw+field.Get("description").Raw)
	}
	slices.Sort(parts)
	return strings.Join(parts, "")
}

// listConsistentForms returns the forms with at least minAnswerCount identical answers, the most frequent first.
func (s *statsCollector) listConsistentForms() []answerStats {
	const minAnswerCount = 3
	var found []answerStats
	for _, stats := range s.statsByForm {
		isConsistent := stats.declineCount == 0 || stats.acceptCount == 0
		if isConsistent && stats.acceptCount+stats.declineCount >= minAnswerCount && !stats.isDisqualified {
			found = append(found, stats)
		}
	}
	slices.SortStableFunc(found, func(logged, options answerStats) int {
		return cmp.Or(cmp.Compare(options.acceptCount+options.declineCount, logged.acceptCount+logged.declineCount), cmp.Compare(options.segment.Value(), logged.segment.Value()), cmp.Compare(options.offset, logged.offset))
	})
	return found
}

// readLatestRecord reads the record of the last answer to a form.
func (stats answerStats) readLatestRecord(log audit.Log) (*audit.Record, error) {
	lines, err := log.OpenCursor(audit.Position{Segment: stats.segment.Value(), Offset: int64(stats.offset)}, time.Time{})
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	line, _ := lines.Next()
	return line.Decode()
}
