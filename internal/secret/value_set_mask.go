package secret

import (
	"encoding/base64"
	"slices"
	"unicode/utf8"
)

// Mask masks each occurrence of a sensitive value in s, however it is escaped, and what detectors find. Each detector gets the
// unmasked text, so a known value cannot hide the label of another.
func (set *ValueSet) Mask(s string, detectors ...DetectFunc) string {
	return set.mask(s, sensitiveWindowLength, detectors)
}

// MaskWithTyped is Mask, and also hides each repeat of typed text. It is for text that is logged or shown.
func (set *ValueSet) MaskWithTyped(s string, detectors ...DetectFunc) string {
	return set.mask(s, TypedWindowLength, detectors)
}

// mask masks the known windows of up to maxLength characters, and what detectors find.
func (set *ValueSet) mask(s string, maxLength int, detectors []DetectFunc) string {
	var found []Span
	for _, detect := range detectors {
		found = append(found, detect(s)...)
	}
	if !slices.Contains(set.hasLength[:maxLength+1], true) {
		return maskSpans(s, found)
	}
	for _, decoded := range listDecodings(s) {
		found = append(found, set.findWindows(decoded, 1, maxLength)...)
		found = append(found, set.findWindows(decoded.filterAlphanumeric(), minAlphanumericLength, maxLength)...)
	}
	return maskSpans(s, append(found, set.findInBase64(s, maxLength)...))
}

// findWindows returns the source spans of the known windows of minLength to maxLength characters.
func (set *ValueSet) findWindows(text decodedText, minLength, maxLength int) (found []Span) {
	for length := minLength; length <= maxLength; length++ {
		for start := 0; set.hasLength[length] && start+length <= len(text.characters); start++ {
			end := start + length
			mayBeValue := length >= minInWordLength || text.isWholeWord(start, end)
			if mayBeValue && set.hasWindow(text.characters[start:end]) {
				found = append(found, text.getSourceSpan(start, end))
			}
		}
	}
	return found
}

// findInBase64 returns each run of base64 characters in s whose decoded bytes hold a known window.
func (set *ValueSet) findInBase64(s string, maxLength int) (found []Span) {
	for start := 0; start < len(s); start++ {
		run := s[start:][:measurePrefix(s[start:], func(r rune) bool { return isAlphanumeric(r) || r == '+' || r == '/' })]
		if set.isKnownBase64(run, maxLength) {
			found = append(found, Span{start, start + len(run)})
		}
		start += len(run)
	}
	return found
}

// isKnownBase64 decodes run at each alignment, since other characters may precede the encoded value.
func (set *ValueSet) isKnownBase64(run string, maxLength int) bool {
	const blockLength = 4
	minEncodedLength := base64.RawStdEncoding.EncodedLen(minInWordLength)
	for offset := 0; offset < blockLength && len(run)-offset >= minEncodedLength; offset++ {
		decoded, _ := base64.RawStdEncoding.DecodeString(run[offset:]) // on an error, it returns the complete blocks
		if set.findWindows(decodeText(string(decoded), utf8.DecodeRuneInString), minInWordLength, maxLength) != nil {
			return true
		}
	}
	return false
}
