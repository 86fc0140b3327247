package report

import (
	"strconv"
)

// A fraction is a part of an SVG's width or height. It prints as a percentage, so that shapes scale and text does not.
type fraction float64

func (f fraction) String() string { return strconv.FormatFloat(100*float64(f), 'f', 3, 64) + "%" }

// A barSegment is one colour of a stacked bar.
type barSegment struct {
	Class       string
	Count       int64
	Start, Size fraction
}

// stackCounts returns a segment for each positive count, on an axis that ends at axisMax.
func stackCounts(classes []string, counts []int64, axisMax int64) (segments []barSegment) {
	var start fraction
	for i, count := range counts {
		if count > 0 {
			size := fraction(count) / fraction(axisMax)
			segments = append(segments, barSegment{classes[i], count, start, size})
			start += size
		}
	}
	return segments
}

func stackOutcomes(c Counts, axisMax int64) []barSegment {
	return stackCounts(outcomeNames, c.Outcomes[:], axisMax)
}

func stackResponders(c Counts) []barSegment {
	return stackCounts(responderNames, c.Responders[:], c.Total)
}

// A chart is the geometry of a timeline.
type chart struct {
	Columns        []column
	XTicks, YTicks []tick
}

type column struct {
	X, Width fraction
	Title    string
	Segments []barSegment // Start is measured from the top
}

type tick struct {
	Position fraction
	Label    string
}

func newChart(t Timeline) (c chart) {
	const maxXTicks, minHeight, gap = 7, 4, 0.2
	periods := t.ListPeriods()
	maxTotal := int64(minHeight)
	for _, p := range periods {
		maxTotal = max(maxTotal, p.Counts.Total)
	}
	step := chooseGridStep(maxTotal)
	axisMax := (maxTotal + step - 1) / step * step
	for n := int64(0); n <= axisMax; n += step {
		c.YTicks = append(c.YTicks, tick{1 - fraction(n)/fraction(axisMax), abbreviateNumber(n)})
	}
	periodWidth := 1 / fraction(len(periods))
	tickInterval := (len(periods) + maxXTicks - 1) / maxXTicks
	for i, p := range periods {
		if i%tickInterval == tickInterval/2 {
			c.XTicks = append(c.XTicks, tick{(fraction(i) + 0.5) * periodWidth, p.Start.Format(t.Scale().tickLayout)})
		}
		if p.Counts.Total == 0 {
			continue
		}
		title := p.Start.Format(t.Scale().titleLayout)
		segments := stackOutcomes(p.Counts, axisMax)
		for j, segment := range segments {
			segments[j].Start = max(0, 1-segment.Start-segment.Size)
			title += "\n" + formatNumber(segment.Count) + " " + segment.Class
		}
		c.Columns = append(c.Columns, column{(fraction(i) + gap/2) * periodWidth, (1 - gap) * periodWidth, title, segments})
	}
	return c
}

// chooseGridStep returns the smallest round number of which five steps reach height.
func chooseGridStep(height int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if 5*step >= height {
				return step
			}
		}
	}
}
