package tomlfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"elicit-hook/internal/text"
)

// bareKeyCharacters may appear in a TOML key without quotes.
const bareKeyCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

// FormatKey writes the name of a field as a TOML key.
func FormatKey(name string) string {
	if name != "" && strings.Trim(name, bareKeyCharacters) == "" {
		return name
	}
	return quoteString(name)
}

// FormatValue writes a value from a form, from JSON or from TOML on one line.
func FormatValue(v any) string {
	var parts []string
	switch v := v.(type) {
	case string:
		return quoteString(v)
	case int64, json.Number:
		return fmt.Sprint(v)
	case float64:
		if math.Abs(v) >= 1<<53 { // written out, it would be read as an integer that cannot be sent exactly
			return strconv.FormatFloat(v, 'e', -1, 64)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		return v.Format(time.RFC3339)
	case []string:
		for _, item := range v {
			parts = append(parts, quoteString(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case []any:
		for _, item := range v {
			parts = append(parts, FormatValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, FormatKey(name)+" = "+FormatValue(v[name]))
		}
		if parts == nil {
			return "{}"
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return strconv.FormatBool(v == true)
}

// quoteString writes a TOML string on one line. Line breaks and tabs are \n and \t, unless that would look
// like a mistyped Windows path, which breaks a rule file.
func quoteString(s string) string {
	if strings.ContainsAny(s, `"\`) && !strings.Contains(s, "'") && text.EscapeControls(s) == s {
		return "'" + s + "'"
	}
	s = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s)
	shortEscaped := strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(s)
	literal := `"` + text.EscapeFunc(shortEscaped, formatUnicodeEscape) + `"`
	if HasUnintendedEscape(literal) {
		return `"` + text.EscapeFunc(s, formatUnicodeEscape) + `"`
	}
	return literal
}

func formatUnicodeEscape(c rune) string {
	if c > 0xffff {
		return fmt.Sprintf(`\U%08X`, c)
	}
	return fmt.Sprintf(`\u%04X`, c)
}
