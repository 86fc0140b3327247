package form

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// getFormatValidator returns the check of an MCP string format, or nil. Where validators disagree,
// each check is the strictest, so that the server's own validator agrees with it.
func getFormatValidator(format string) func(string) bool {
	return map[string]func(string) bool{"email": isEmail, "uri": isURI, "date": isDate, "date-time": isDateTime}[format]
}

// matchesPattern compiles on use, so that forms without formats pay nothing.
func matchesPattern(pattern, s string) bool {
	return regexp.MustCompile(`\A(?:` + pattern + `)\z`).MatchString(s)
}

func isEmail(s string) bool {
	const atom, label = "[\\w!#$%&'*+/=?^`{|}~-]+", `[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?`
	local, _, _ := strings.Cut(s, "@")
	return len(s) <= 254 && len(local) <= 64 && matchesPattern(atom+`(?:\.`+atom+`)*@`+label+`(?:\.`+label+`)+`, s)
}

func isURI(s string) bool {
	const char = `(?:[\w.~!$&'()*+,;=:@/?-]|%[0-9a-fA-F]{2})`
	u, err := url.Parse(s)
	if err != nil || !u.IsAbs() {
		return false
	}
	if strings.Contains(u.Hostname(), ":") {
		address, err := netip.ParseAddr(u.Hostname())
		if err != nil || address.Zone() != "" || !strings.HasPrefix(u.Host, "[") {
			return false
		}
		s = strings.Replace(s, "["+u.Hostname()+"]", "host", 1)
	}
	if u.Host == "" && (u.Scheme == "http" || u.Scheme == "https") {
		return false
	}
	return matchesPattern(`[^:]+:`+char+`+(?:#`+char+`*)?`, s)
}

func isDate(s string) bool {
	_, err := time.Parse(time.DateOnly, s)
	return err == nil && s[0] >= '0'
}

func isDateTime(s string) bool {
	_, err := time.Parse(time.RFC3339, s) // which lets through more than the RFC does
	return err == nil && matchesPattern(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)`, s)
}
