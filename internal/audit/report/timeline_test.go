package report

import (
	"fmt"
	"testing"
	"time"
)

func TestTimelineSelectsScale(t *testing.T) {
	last := noon.In(time.FixedZone("", 13*3600+1800)) // Wednesday 1 July, 01:30
	for span, expected := range map[time.Duration]string{
		0:              "24 hours, the last from 2026-07-01 01:00",
		2 * day:        "49 hours, the last from 2026-07-01 01:00",
		5 * day:        "14 days, the last from 2026-07-01 00:00",
		182 * day:      "27 weeks, the last from 2026-06-29 00:00",
		3 * 365 * day:  "37 months, the last from 2026-07-01 00:00",
		56 * 365 * day: "57 years, the last from 2026-01-01 00:00",
	} {
		var timeline Timeline
		timeline.add(&ExchangeRow{Time: last})
		timeline.add(&ExchangeRow{Time: last.Add(-span)})
		periods, total := timeline.ListPeriods(), int64(0)
		for _, p := range periods {
			total += p.Counts.Total
		}
		actual := fmt.Sprintf("%d %ss, the last from %s", len(periods), timeline.Scale().Name, periods[len(periods)-1].Start.Format("2006-01-02 15:04"))
		if actual != expected || total != 2 {
			t.Errorf("over %v: got %s, with %d exchanges; expected %s", span, actual, total, expected)
		}
	}
}
