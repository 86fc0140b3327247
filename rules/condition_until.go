package rules

import "time"

// An untilCondition holds up to and including expiry.
type untilCondition struct{ expiry time.Time }

func readUntil(value any) (condition, error) {
	interval, err := ReadTime(value)
	return untilCondition{interval.End}, err
}

func (c untilCondition) evaluate(state *matchState) (Outcome, error) {
	return toOutcome(!state.rule.IsExpired(state.evalContext.Now)), nil
}

func (c untilCondition) describeMismatch(state *matchState) (expected, actual string) {
	return "no later than " + c.expiry.Local().Format(time.DateTime), state.evalContext.Now.Local().Format(time.DateTime)
}

// Until returns the time after which the rule is expired, or the zero time if it has none.
func (r *Rule) Until() time.Time { return getCondition[untilCondition](r).expiry }

// IsExpired reports whether now is after Until.
func (r *Rule) IsExpired(now time.Time) bool {
	expiry := r.Until()
	return !expiry.IsZero() && now.After(expiry)
}
