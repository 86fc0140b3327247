package report

import (
	"slices"
	"sort"
	"time"
)

const (
	maxPeriodCount = 100
	day            = 24 * time.Hour
)

// A Scale divides time into periods. It works on wall-clock times, written as if they were UTC.
type Scale struct {
	Name                    string
	duration                time.Duration // approximate if monthCount is set
	monthCount              int
	tickLayout, titleLayout string
	minPeriodCount          int // so that a short history does not get very wide bars
}

// scales is ordered from the finest.
var scales = []Scale{
	{Name: "hour", duration: time.Hour, tickLayout: "2 Jan 15:04", titleLayout: "Mon 2 Jan 2006, 15:04", minPeriodCount: 24},
	{Name: "day", duration: day, tickLayout: "2 Jan", titleLayout: "Mon 2 Jan 2006", minPeriodCount: 14},
	{Name: "week", duration: 7 * day, tickLayout: "2 Jan", titleLayout: "Week of 2 Jan 2006"},
	{Name: "month", duration: 30 * day, monthCount: 1, tickLayout: "Jan 2006", titleLayout: "January 2006"},
	{Name: "year", duration: 365 * day, monthCount: 12, tickLayout: "2006", titleLayout: "2006"},
}

// findPeriodStart returns the start of the period that is offset periods after the one with wallTime.
func (s Scale) findPeriodStart(wallTime time.Time, offset int) time.Time {
	if s.monthCount == 0 { // the zero time is a Monday, so weeks start on one
		return wallTime.Truncate(s.duration).Add(time.Duration(offset) * s.duration)
	}
	monthIndex := (int(wallTime.Month()-1)/s.monthCount + offset) * s.monthCount
	return time.Date(wallTime.Year(), time.Month(monthIndex+1), 1, 0, 0, 0, 0, time.UTC)
}

// Timeline counts exchanges by wall-clock hour, so its size depends only on the time range.
type Timeline struct {
	FirstTime, LastTime time.Time // wall-clock times
	hours               map[time.Time]*Counts
}

func (t *Timeline) add(row *ExchangeRow) {
	if row.Time.IsZero() {
		return
	}
	_, zoneOffset := row.Time.Zone()
	wallTime := row.Time.UTC().Add(time.Duration(zoneOffset) * time.Second)
	if t.hours == nil {
		*t = Timeline{wallTime, wallTime, map[time.Time]*Counts{}}
	} else if wallTime.Before(t.FirstTime) {
		t.FirstTime = wallTime
	} else if wallTime.After(t.LastTime) {
		t.LastTime = wallTime
	}
	hour := wallTime.Truncate(time.Hour)
	if t.hours[hour] == nil {
		t.hours[hour] = &Counts{}
	}
	t.hours[hour].add(row.Outcome, row.Responder)
}

// Scale returns the finest scale that fits the whole history.
func (t Timeline) Scale() Scale {
	for _, scale := range scales {
		if t.LastTime.Sub(t.FirstTime) <= maxPeriodCount*scale.duration {
			return scale
		}
	}
	return scales[len(scales)-1]
}

// Period is one bar of the chart. Its Counts has no responders.
type Period struct {
	Start  time.Time
	Counts Counts
}

// ListPeriods returns the periods in order, with the empty ones.
func (t Timeline) ListPeriods() (periods []Period) {
	scale := t.Scale()
	for start := scale.findPeriodStart(t.LastTime, 0); t.hours != nil; start = scale.findPeriodStart(start, -1) {
		periods = append(periods, Period{Start: start})
		if !start.After(t.FirstTime) && len(periods) >= scale.minPeriodCount {
			break
		}
	}
	for hour, counts := range t.hours {
		period := &periods[sort.Search(len(periods), func(i int) bool { return !periods[i].Start.After(hour) })]
		period.Counts.Total += counts.Total
		for outcome, count := range counts.Outcomes {
			period.Counts.Outcomes[outcome] += count
		}
	}
	slices.Reverse(periods)
	return periods
}
