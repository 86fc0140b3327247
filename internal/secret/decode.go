package secret

import (
	"encoding/hex"
	"encoding/json/jsontext"
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A decodedText is the characters of a source text, with one family of escapes decoded and each character normalised.
type decodedText struct {
	characters []rune
	// offsets has the byte range of each character in the source.
	offsets []byteRange
}

type byteRange struct{ start, end int32 }

// A characterReader returns the first character of a non-empty string, and its size in bytes.
type characterReader func(s string) (r rune, size int)

// listDecodings returns s as it is, and with each family of escapes that it may use decoded.
// The families are decoded separately, since a value may itself contain what looks like an escape.
func listDecodings(s string) []decodedText {
	decodings := []decodedText{decodeText(s, utf8.DecodeRuneInString)}
	readers := map[string]characterReader{"&": readHTMLEscape, "%": readURLEscape, `\`: readBackslashEscape, "''": readSQLEscape}
	for marker, read := range readers {
		if strings.Contains(s, marker) {
			decodings = append(decodings, decodeText(s, read))
		}
	}
	return decodings
}

func decodeText(s string, read characterReader) decodedText {
	text := decodedText{make([]rune, 0, len(s)), make([]byteRange, 0, len(s))}
	for offset := 0; offset < len(s); {
		r, size := read(s[offset:])
		text.characters = append(text.characters, normalizeCharacter(r))
		text.offsets = append(text.offsets, byteRange{int32(offset), int32(offset + size)})
		offset += size
	}
	return text
}

// normalizeCharacter removes letter case. All white space is a space, and so is "+", as in a URL's query.
func normalizeCharacter(r rune) rune {
	if r == '+' || unicode.IsSpace(r) {
		return ' '
	}
	return unicode.ToLower(r)
}

// filterAlphanumeric returns only the letters and digits, which no quoting or grouping changes.
func (t decodedText) filterAlphanumeric() decodedText {
	filtered := decodedText{make([]rune, 0, len(t.characters)), make([]byteRange, 0, len(t.characters))}
	for i, r := range t.characters {
		if isLetterOrDigit(r) {
			filtered.characters = append(filtered.characters, r)
			filtered.offsets = append(filtered.offsets, t.offsets[i])
		}
	}
	return filtered
}

// getSourceSpan returns the bytes of the source that characters[start:end] were read from.
func (t decodedText) getSourceSpan(start, end int) Span {
	return Span{int(t.offsets[start].start), int(t.offsets[end-1].end)}
}

// isWholeWord reports whether no letter or digit is adjacent to characters[start:end].
func (t decodedText) isWholeWord(start, end int) bool {
	isWordCharacter := func(i int) bool { return i >= 0 && i < len(t.characters) && isLetterOrDigit(t.characters[i]) }
	return !isWordCharacter(start-1) && !isWordCharacter(end)
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// readHTMLEscape decodes an HTML entity.
func readHTMLEscape(s string) (r rune, size int) {
	const maxEntityLength = len("&#x10FFFF;")
	if s[0] == '&' {
		entity := s[:strings.IndexByte(s[:min(len(s), maxEntityLength)], ';')+1]
		if decoded := []rune(html.UnescapeString(entity)); len(decoded) == 1 {
			return decoded[0], len(entity)
		}
	}
	return utf8.DecodeRuneInString(s)
}

// readURLEscape decodes a percent-encoded character. It also decodes an entity, since the URL may stand in HTML.
func readURLEscape(s string) (r rune, size int) {
	var decoded []byte
	for !utf8.FullRune(decoded) && len(s) >= size+len("%00") && s[size] == '%' {
		b, err := hex.DecodeString(s[size+1 : size+len("%00")])
		if err != nil {
			break
		}
		decoded = append(decoded, b...)
		size += len("%00")
	}
	if decoded == nil {
		return readHTMLEscape(s)
	}
	r, _ = utf8.DecodeRune(decoded)
	return r, size
}

// readBackslashEscape decodes an escape of JSON or Go. Any other backslash quotes the next character, as in Markdown or a shell.
func readBackslashEscape(s string) (r rune, size int) {
	const pairSize = len(`\ud83d\udd11`)
	if s[0] != '\\' || len(s) == 1 {
		return utf8.DecodeRuneInString(s)
	}
	if len(s) >= pairSize && s[1] == 'u' { // strconv does not decode a surrogate pair
		decoded, err := jsontext.AppendUnquote(nil, `"`+s[:pairSize]+`"`)
		if err == nil && utf8.RuneCount(decoded) == 1 {
			return []rune(string(decoded))[0], pairSize
		}
	}
	if r, _, rest, err := strconv.UnquoteChar(s, '"'); err == nil {
		return r, len(s) - len(rest)
	}
	r, size = utf8.DecodeRuneInString(s[1:])
	return r, size + 1
}

// readSQLEscape decodes a doubled single quote.
func readSQLEscape(s string) (r rune, size int) {
	if strings.HasPrefix(s, "''") {
		return '\'', len("''")
	}
	return utf8.DecodeRuneInString(s)
}
