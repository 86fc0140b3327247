package samplelog

import (
	"math/rand/v2"
	"slices"
	"time"
)

const dayCount = 182

// A loadDistribution weights timestamps toward working hours, weekdays and recent dates.
type loadDistribution struct {
	start          time.Time
	cumulativeLoad []float64 // the total load up to the end of each hour
}

func newLoadDistribution(random *rand.Rand, end time.Time) loadDistribution {
	d := loadDistribution{start: end.UTC().Add(-dayCount * 24 * time.Hour)}
	var total, dailyFactor float64
	for hour := range dayCount * 24 {
		hourStart := d.start.Add(time.Duration(hour) * time.Hour)
		if hour == 0 || hourStart.Hour() == 0 {
			dailyFactor = 0.7 + 0.6*random.Float64()
		}
		load := dailyFactor * (0.4 + float64(hour)/(dayCount*24))
		if hourStart.Hour() < 8 || hourStart.Hour() > 18 {
			load /= 12
		}
		if hourStart.Weekday() == time.Saturday || hourStart.Weekday() == time.Sunday {
			load /= 5
		}
		total += load
		d.cumulativeLoad = append(d.cumulativeLoad, total)
	}
	return d
}

// getTimeAt returns the time at which the cumulative load reaches fraction of the total.
func (d loadDistribution) getTimeAt(fraction float64) time.Time {
	load, previousLoad := min(fraction, 1)*d.cumulativeLoad[len(d.cumulativeLoad)-1], 0.0
	hour, _ := slices.BinarySearch(d.cumulativeLoad, load)
	if hour > 0 {
		previousLoad = d.cumulativeLoad[hour-1]
	}
	return d.start.Add(time.Duration((float64(hour) + (load-previousLoad)/(d.cumulativeLoad[hour]-previousLoad)) * float64(time.Hour)))
}
