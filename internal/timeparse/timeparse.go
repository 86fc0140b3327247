// Package timeparse reads durations and times as people type them.
package timeparse

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"elicit-hook/internal/text"
)

const day = 24 * time.Hour

// ParseDuration reads a positive length of time in s, m, h and d, such as "90s" or "1d12h".
func ParseDuration(s string) (time.Duration, error) {
	const maxDayCount = 100 * 365
	errInvalid := errors.New(`not a duration; write one such as "30s", "15m", "8h" or "7d"`)
	rest := strings.ToLower(strings.ReplaceAll(s, " ", ""))
	var total time.Duration
	if number, after, found := strings.Cut(rest, "d"); found {
		days, err := strconv.ParseFloat(number, 64)
		inRange := days >= 0 && days <= maxDayCount // false for NaN too
		if err != nil || !inRange {
			return 0, errInvalid
		}
		total = time.Duration(days * float64(day))
		rest = after
	}
	if rest != "" {
		d, err := time.ParseDuration(rest)
		if err != nil || d < 0 {
			return 0, errInvalid
		}
		total += d
	}
	if total <= 0 {
		return 0, errInvalid
	}
	return total, nil
}

// FormatDuration writes a duration the way that ParseDuration reads it.
func FormatDuration(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d%unit.size == 0 {
			return strconv.FormatInt(int64(d/unit.size), 10) + unit.name
		}
	}
	return d.String()
}

// Interval is the time range that a parsed time denotes, both ends included.
type Interval struct{ Start, End time.Time }

// ExpandToDay is the whole local day of t.
func ExpandToDay(t time.Time) Interval {
	first := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
	return Interval{first, time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, -1, t.Location())}
}

// ParseAbsolute reads a date, or a date and a time. Without an offset it is local.
func ParseAbsolute(s string) (Interval, bool) {
	s = strings.ToUpper(strings.TrimSpace(s))
	if t, err := time.ParseInLocation(time.DateOnly, s, time.Local); err == nil {
		return ExpandToDay(t), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), time.Local); err == nil {
			return Interval{t, t}, true
		}
	}
	return Interval{}, false
}

// Parse reads an absolute time, or one in the past of now: "2h", "yesterday", "tuesday", "14:30".
func Parse(s string, now time.Time) (Interval, error) {
	if interval, ok := ParseAbsolute(s); ok {
		return interval, nil
	}
	word := strings.ToLower(strings.TrimSpace(s))
	if d, err := ParseDuration(strings.TrimSuffix(word, "ago")); err == nil {
		return Interval{now.Add(-d), now.Add(-d)}, nil
	}
	if interval, ok := ParseAbsolute(now.Format(time.DateOnly) + " " + word); ok && word != "" {
		return interval, nil
	}
	switch word {
	case "now":
		return Interval{now, now}, nil
	case "today":
		return ExpandToDay(now), nil
	case "yesterday":
		return ExpandToDay(now.AddDate(0, 0, -1)), nil
	}
	for daysAgo := range 7 {
		date := now.AddDate(0, 0, -daysAgo)
		name := strings.ToLower(date.Weekday().String())
		if word == name || word == name[:3] {
			return ExpandToDay(date), nil
		}
	}
	return Interval{}, fmt.Errorf(`%s is not a time; write one such as 2h, 7d, yesterday, tuesday, 2027-01-02 or "2027-01-02 14:30"`, text.Quote(s))
}

// FormatLocalTime formats t in local time, with its date unless that is today's.
func FormatLocalTime(t, now time.Time) string {
	if t.Local().Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return t.Local().Format("15:04")
	}
	return t.Local().Format("2006-01-02 15:04")
}
