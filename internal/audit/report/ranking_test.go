package report

import "testing"

func TestRankingIsExactUpToMaxKeyCount(t *testing.T) {
	var r Ranking[int]
	for i := range maxKeyCount + 1 {
		r.getOrAddRow(i%maxKeyCount).Counts.Total++
	}
	if top := r.ListTop(1)[0]; r.ErrorBound != 0 || r.CountKeys() != maxKeyCount || top.Key != 0 || top.Counts.Total != 2 {
		t.Errorf("got %+v of %d keys, with an error bound of %d", top, r.CountKeys(), r.ErrorBound)
	}
}

func TestRankingFindsLateFrequentKeyAmongUniqueKeys(t *testing.T) {
	const frequentKey, uniqueKeyCount = -1, 50 * maxKeyCount
	var r Ranking[int]
	var expected int64
	for i := range uniqueKeyCount {
		r.getOrAddRow(i).Counts.Total++
		if i%(3*maxKeyCount) == 0 || i > uniqueKeyCount/2 && i%100 == 0 {
			r.getOrAddRow(frequentKey).Counts.Total++
			expected++
		}
		if len(r.rows) > maxKeyCount {
			t.Fatalf("it holds %d rows", len(r.rows))
		}
	}
	if top := r.ListTop(1)[0]; top.Key != frequentKey || top.Counts.Total >= expected || top.Counts.Total+r.ErrorBound < expected || r.ErrorBound > 2*r.Total/maxKeyCount {
		t.Errorf("got %+v with an error bound of %d; the true count is %d", top, r.ErrorBound, expected)
	}
}
