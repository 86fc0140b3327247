package timeparse

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.Local) // a Saturday
	for input, expected := range map[string]string{
		"2h":               "01-02 10:00 01-02 10:00",
		"1d12h ago":        "01-01 00:00 01-01 00:00",
		"Yesterday":        "01-01 00:00 01-01 23:59",
		"tue":              "12-29 00:00 12-29 23:59",
		"saturday":         "01-02 00:00 01-02 23:59",
		"09:30":            "01-02 09:30 01-02 09:30",
		"2026-12-24":       "12-24 00:00 12-24 23:59",
		"2026-12-24 18:00": "12-24 18:00 12-24 18:00",
	} {
		interval, err := Parse(input, now)
		if actual := interval.Start.Format("01-02 15:04 ") + interval.End.Format("01-02 15:04"); err != nil || actual != expected {
			t.Errorf("%s: got %s, %v; expected %s", input, actual, err, expected)
		}
	}
	for _, input := range []string{"", "01/02/2027", "5", "-1h", "0s", "nand", "1e99d", "2027-02-30"} {
		if interval, err := Parse(input, now); err == nil {
			t.Errorf("%q was read as %v", input, interval)
		}
	}
}
