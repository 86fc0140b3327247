package secret

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxValueBytes is the length of the prefix of one value that is searched.
const maxValueBytes = 8 << 10

// ListScalars returns the strings and numbers inside some JSON values, as text.
func ListScalars(values ...any) (scalars []string) {
	for _, value := range values {
		switch value := value.(type) {
		case bool, nil:
		case float64:
			scalars = append(scalars, strconv.FormatFloat(value, 'f', -1, 64))
		case []any:
			scalars = append(scalars, ListScalars(value...)...)
		case map[string]any:
			scalars = append(scalars, ListScalars(slices.Collect(maps.Values(value))...)...)
		default:
			scalars = append(scalars, fmt.Sprint(value))
		}
	}
	return scalars
}

// ExtractCredentials returns the credentials that are certainly part of the texts in a JSON value, such as the
// password in a connection string. Of a large input it searches only the start.
func ExtractCredentials(value any) (credentials []any) {
	const maxStringCount = 200
	remainingBytes := 4 * maxValueBytes
	texts := listStrings(value)
	for _, s := range texts[:min(len(texts), maxStringCount)] {
		s = s[:min(len(s), maxValueBytes, remainingBytes)]
		remainingBytes -= len(s)
		for _, span := range DetectStrict(s) {
			credential := s[span.start:span.end]
			_, password, hasUser := strings.Cut(credential, ":")
			if hasUser && strings.HasPrefix(s[span.end:], "@") {
				credential = password
			}
			credentials = append(credentials, credential)
		}
	}
	return credentials
}

func listStrings(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			texts = append(texts, listStrings(element)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, listStrings(value[name])...)
		}
	}
	return texts
}
