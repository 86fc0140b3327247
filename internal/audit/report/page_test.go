package report

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"elicit-hook/internal/text"
)

func TestUntrustedTextIsEscaped(t *testing.T) {
	renderWith := func(s string) string {
		quoted, err := text.EncodeJSON(s)
		if err != nil {
			t.Fatal(err)
		}
		fields := strings.ReplaceAll(`"server":@,"message":@,"tool":{"name":@},"form":[{"name":@}],"rule":@,"source":@,`+
			`"user":@,"hostname":@,"problem":true,"reason":@`, "@", quoted)
		log := writeLog(t, accepted+","+fields, asked+`,"url":`+quoted+","+fields, answered+`"request":2,"action":"accept",`+fields)
		return renderHTML(t, buildReport(t, Options{}, log, log))
	}
	page := renderWith("\"'></bdi><script>alert(1)</script>\x1b[2J\u202e\n" + strings.Repeat("w", 5000))
	findTags := func(page string) []string { return regexp.MustCompile(`<[^>]*>`).FindAllString(page, -1) }
	assertEqual(t, findTags(page), findTags(renderWith("plain"))...)
	if strings.ContainsFunc(page, func(r rune) bool { return r != '\n' && r != '\r' && !text.IsPrintable(r) }) {
		t.Error("the page has a character that is not printable")
	}
	if !strings.Contains(page, `&lt;/script&gt;\x1b[2J\u202e\nwww`) || strings.Contains(page, strings.Repeat("w", maxTextBytes)) {
		t.Error("the text is not shown escaped and cut")
	}
}

func TestContentSecurityPolicyAllowsOnlyTheStyle(t *testing.T) {
	page := renderHTML(t, buildReport(t, Options{}, writeLog(t, accepted)))
	hash := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<style>(.*)</style>`).FindStringSubmatch(page)[1]))
	if expected := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "';"; !strings.Contains(html.UnescapeString(page), expected) {
		t.Errorf("the policy is not %s", expected)
	}
	if found := regexp.MustCompile(`<script|<link|src=|style=|href="[^#]|url\(|@import|NaN`).FindString(page); found != "" {
		t.Errorf("the page has %s", found)
	}
}

func TestPageReportsMissingData(t *testing.T) {
	var records []string
	for i := range maxKeyCount + 1 {
		records = append(records, fmt.Sprintf(`%s,"server":"s%d"`, accepted, i))
	}
	reports := map[string]*Report{
		"No questions yet":            buildReport(t, Options{}, writeLog(t)),
		"No questions in this period": buildReport(t, Options{Since: noon.Add(day)}, writeLog(t, accepted)),
		"ranking is approximate":      buildReport(t, Options{}, writeLog(t, records...)),
	}
	for name, r := range reports {
		page := renderHTML(t, r)
		for phrase := range reports {
			if hasPhrase := strings.Contains(page, phrase); hasPhrase != (phrase == name) {
				t.Errorf("on the page for %q, %q is there: %t", name, phrase, hasPhrase)
			}
		}
	}
}

func TestNumberFormats(t *testing.T) {
	assertEqual(t, []string{formatNumber(999), formatNumber(1234567), abbreviateNumber(2500), abbreviateNumber(2e6), formatCount(1, "log"), formatCount(1000, "log")},
		"999", "1,234,567", "2.5k", "2M", "1 log", "1,000 logs")
	assertEqual(t, []string{formatPercent(0, 0), formatPercent(1, 1000), formatPercent(2, 3), formatPercent(999, 1000), formatPercent(7, 7)},
		"0%", "<1%", "67%", ">99%", "100%")
}
