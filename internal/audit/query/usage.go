package query

import (
	"strings"

	"elicit-hook/internal/audit"
)

// MaxUsageRecords bounds the records that CountUsage reads, so that its time does not grow with the log.
const MaxUsageRecords = 50_000

// A LoggedRule is a rule as a record names it. The Name of an unnamed rule is its position in the version with Hash.
type LoggedRule struct{ Source, Hash, Name string }

// Usage is how often a rule decided, and when it last did.
type Usage struct {
	Count    int    `json:"count"`
	LastTime string `json:"last,omitempty"` // in audit.TimeLayout
}

// Add returns the sum of u and other.
func (u Usage) Add(other Usage) Usage {
	return Usage{u.Count + other.Count, max(u.LastTime, other.LastTime)}
}

// CountUsage counts the decisions of each rule, observed ones included, in the newest MaxUsageRecords records.
// isPartial reports whether the log has older records.
func CountUsage(log audit.Log) (usage map[LoggedRule]Usage, isPartial bool, err error) {
	usage = map[LoggedRule]Usage{}
	lineCount := 0
	for line, err := range log.ReadBackward() {
		lineCount++
		if err != nil || lineCount > MaxUsageRecords {
			return usage, err == nil, err
		}
		for _, rule := range listDecidingRules(line) {
			usage[rule] = usage[rule].Add(Usage{1, line.Field("time")})
		}
	}
	return usage, false, nil
}

func listDecidingRules(line audit.Line) (deciding []LoggedRule) {
	if event := line.Event(); !event.StartsExchange() && event != audit.EventResult {
		return nil
	}
	if name := line.Field("rule"); name != "" {
		deciding = append(deciding, LoggedRule{line.Field("source"), line.Field("source_hash"), name})
	}
	if !strings.Contains(line.Text, `"observed"`) { // few records need decoding
		return deciding
	}
	record, _ := line.Decode("form") // a field of the wrong type is left empty
	for _, result := range record.DryRunResults {
		for _, file := range record.Policy {
			if file.Source == result.Source && file.Status == "observing" {
				deciding = append(deciding, LoggedRule{file.Source, file.Hash, result.Rule})
			}
		}
	}
	return deciding
}
