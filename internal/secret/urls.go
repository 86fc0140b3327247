package secret

import (
	"net/url"
	"strings"
	"unicode"
)

// findInURLs finds the credentials in the user info, path, query and fragment of each URL.
func findInURLs(s string) (found []Span) {
	isURLCharacter := func(r rune) bool { return !unicode.IsSpace(r) && r != '"' && r != '`' }
	for offset := 0; ; {
		scheme := strings.Index(s[offset:], "://")
		if scheme < 0 {
			return found
		}
		offset += scheme + len("://")
		length := measurePrefix(s[offset:], isURLCharacter)
		address := strings.TrimRight(s[offset:offset+length], "'.,;)?!>")
		user := extractUserInfo(address)
		if isSecretUserInfo(user) {
			found = append(found, Span{offset, offset + len(user)})
		}
		offset += len(user)
		address = address[len(user):]
		pathEnd := measurePrefix(address, func(r rune) bool { return r != '?' && r != '#' })
		found = append(found, findInPath(address[:pathEnd], offset)...)
		found = append(found, findInQuery(address[pathEnd:], offset+pathEnd)...)
		found = append(found, findNestedUserInfo(address, offset, pathEnd)...)
		offset += len(address)
	}
}

// findNestedUserInfo finds the secret user info of further URLs that follow with no space, as in a list
// of servers or a parameter. The address starts at an offset of the text, and its query at pathEnd.
func findNestedUserInfo(address string, offset, pathEnd int) (found []Span) {
	start := 0
	for part := range strings.SplitSeq(address, "://") {
		inner := part
		if start > pathEnd {
			inner, _, _ = strings.Cut(part, "&")
		}
		user := extractUserInfo(inner)
		if start > 0 && isSecretUserInfo(user) {
			found = append(found, Span{offset + start, offset + start + len(user)})
		}
		start += len(part) + len("://")
	}
	return found
}

// extractUserInfo returns the part of address before the host. A password may hold "/", "#" and "@".
func extractUserInfo(address string) string {
	end := strings.LastIndexByte(address, '@')
	hostEnd := measurePrefix(address, func(r rune) bool { return !strings.ContainsRune("/?#", r) })
	if end > hostEnd && endsInHost(address[:hostEnd]) {
		end = strings.LastIndexByte(address[:hostEnd], '@')
	}
	return address[:max(end, 0)]
}

// endsInHost distinguishes "host", "host:80" and "user:pw@host.example" from a user and the start of a password.
func endsInHost(s string) bool {
	_, afterColon, hasColon := strings.Cut(s, ":")
	if !hasColon || isNumber(afterColon) {
		return true
	}
	return strings.Contains(afterColon, "@") && strings.Contains(afterColon, ".")
}

// isSecretUserInfo reports whether user info has a password, or a token in place of the user's name.
func isSecretUserInfo(user string) bool {
	const minTokenLength = 16
	if _, secret, hasPassword := strings.Cut(user, ":"); hasPassword {
		return !isPlaceholder(secret)
	}
	return len(user) >= minTokenLength && isSecretLike(user) && !isPlaceholder(user)
}

// findInPath finds segments that are random, or that follow a word such as "reset" and are no word themselves.
// The path starts at an offset of the text.
func findInPath(path string, offset int) (found []Span) {
	isAccessLink := false
	previousWord := ""
	for segment := range strings.SplitSeq(strings.NewReplacer(";", "/", "=", "/").Replace(path), "/") {
		isID := containsWord(getWords("url_collections"), previousWord) || isObjectID(segment)
		isSuspect := isRandomSegment(segment) || isAccessLink && mayBeAccessToken(segment)
		if isSuspect && !isID && !isPlaceholder(segment) {
			found = append(found, Span{offset, offset + len(segment)})
		}
		words := SplitWords(segment)
		isAccessLink = isAccessLink || indicatesAccessLink(segment, words)
		previousWord = getWordAt(words, len(words)-1)
		offset += len(segment) + 1
	}
	return found
}

func isRandomSegment(segment string) bool {
	const minHexKeyLength, commitHashLength = 32, 40
	hasKeyLength := len(segment) >= minHexKeyLength && len(segment) != commitHashLength
	return isRandomLike(segment) || hasKeyLength && isLongRun(segment) && isHex(segment)
}

// mayBeAccessToken reports whether a segment could be the secret of a link that gives access.
func mayBeAccessToken(segment string) bool {
	isTitle := strings.Contains(segment, "%20")
	return isSecretLike(segment) && !isTitle || isLongCode(segment) || isLongRun(segment)
}

func isLongRun(segment string) bool {
	return len(segment) >= 20 && !strings.ContainsAny(segment, "-_.%")
}

// indicatesAccessLink finds a short segment such as "reset-password". Of hosts and file names, only
// those such as hooks.example.com count.
func indicatesAccessLink(segment string, words []string) bool {
	if len(words) > 3 || isSecretLike(segment) || strings.ContainsAny(segment, digits) {
		return false
	}
	if strings.Contains(segment, ".") {
		return getWordAt(words, 0) == "hooks"
	}
	return containsAnyWord(getWords("url_grant_words"), words)
}

// findInQuery finds the secret values in a query and a fragment, which start at an offset of the text.
func findInQuery(query string, offset int) (found []Span) {
	for pair := range strings.SplitSeq(strings.NewReplacer("?", "&", "#", "&").Replace(query), "&") {
		name, value, hasName := strings.Cut(pair, "=")
		switch {
		case hasName && (isSecretParameter(name, value) || encodesSecretURL(value)):
			found = append(found, Span{offset + len(name) + 1, offset + len(pair)})
		case !hasName && isRandomLike(pair):
			found = append(found, Span{offset, offset + len(pair)})
		}
		offset += len(pair) + 1
	}
	return found
}

// encodesSecretURL reports whether a value is a percent-encoded URL, such as one to return to, that holds a credential.
func encodesSecretURL(value string) bool {
	const maxBytes = 8 << 10 // which bounds the work on nested URLs
	if len(value) > maxBytes || strings.Contains(value, "://") {
		return false
	}
	decoded, _ := url.QueryUnescape(value) // it is empty if the value is not encoded
	return findInURLs(decoded) != nil
}

// isSecretParameter reports whether a value is named like a credential, or looks like one under a
// name that is not known to be harmless.
func isSecretParameter(name, value string) bool {
	words := SplitWords(name)
	if len(words) == 0 || isPlaceholder(value) {
		return false
	}
	last := words[len(words)-1]
	switch {
	case IsCredentialName(name), containsWord("sig signature", last):
		return true
	case containsWord(getWords("url_suspect_parameters"), last):
		return isSecretLike(value) || isLongCode(value)
	case containsWord(getWords("url_harmless_parameters"), last):
		return false
	}
	isTextOrList := strings.ContainsAny(value, "%,+")
	return isSecretLike(value) && !isNumber(value) && !isTextOrList
}
