package secret

import (
	"slices"
	"strings"
	"unicode"
)

func isNumber(s string) bool { return s != "" && strings.Trim(s, digits) == "" }

// isHex allows hyphens, so it holds for a UUID too.
func isHex(s string) bool { return strings.Trim(s, digits+"abcdefABCDEF-") == "" }

// isName reports whether a value is made of words and short numbers, as "prod/db-2" and "bob@example.com" are.
func isName(value string) bool {
	const maxDigitCount = 4
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./:@ ", r) })
	for _, part := range parts {
		word := strings.TrimRight(part, digits)
		numberLen := len(part) - len(word)
		if numberLen > maxDigitCount || !isWord(word) {
			return false
		}
		// One word with a number, or a capitalised one among others, is how people make passwords.
		isNumberedWord := numberLen > 0 && len(word) > 3
		if isNumberedWord && (len(parts) == 1 || word != strings.ToLower(word)) {
			return false
		}
	}
	return true
}

// isWord reports whether s has only letters, whose case changes at no more than about one in three.
func isWord(s string) bool {
	hasOnlyLetters := !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
	return hasOnlyLetters && countClassChanges(s) <= len(s)/3+1
}

// isSecretLike reports whether a value is unlike any word or name.
func isSecretLike(value string) bool {
	const minLength = 6
	if len(value) < minLength || isName(value) || isDate(value) {
		return false
	}
	isURL := strings.Contains(value, "://")
	isExpression := strings.ContainsAny(value, " =(")
	isOwnerOrDuration := matchesAnyEntry(value, strings.HasSuffix, "'s ’s days min")
	isTicket := value[0] == '#' && isNumber(value[1:])
	return !isURL && !isExpression && !isOwnerOrDuration && !isTicket
}

// isEthereumAddress finds the public address of an Ethereum account.
func isEthereumAddress(s string) bool { return len(s) == 42 && strings.HasPrefix(s, "0x") }

// isDate reports whether s starts as 2027-01-02 does.
func isDate(s string) bool { return len(s) >= 10 && isNumber(s[:4]) && s[4] == '-' && s[7] == '-' }

// isRandomLike reports whether a long word has small letters, capitals and digits, and changes
// between them at two characters in five or more.
func isRandomLike(word string) bool {
	const minLength = 20
	if len(word) < minLength || !strings.ContainsAny(word, digits) {
		return false
	}
	hasBothCases := word != strings.ToLower(word) && word != strings.ToUpper(word)
	return hasBothCases && countClassChanges(word)*5 >= len(word)*2 && !isCamelCase(word)
}

// isCamelCase reports whether two thirds of a word are readable parts, as in "getUserById2FromV3ApiHandler".
// A part is readable if it has three letters or more, and a quarter of them are vowels.
func isCamelCase(word string) bool {
	readableLength := 0
	for _, part := range SplitWords(word) {
		vowelCount := 0
		for _, vowel := range "aeiou" {
			vowelCount += strings.Count(part, string(vowel))
		}
		if len(part) >= 3 && vowelCount*4 >= len(part) {
			readableLength += len(part)
		}
	}
	return readableLength*3 >= len(word)*2
}

// countClassChanges counts the positions where a lower-case letter, a capital or a digit follows one of the other two.
func countClassChanges(word string) (changeCount int) {
	classes := []*unicode.RangeTable{unicode.Lower, unicode.Upper, unicode.Digit}
	previous := -1
	for _, r := range word {
		class := slices.IndexFunc(classes, func(table *unicode.RangeTable) bool { return unicode.Is(table, r) })
		if class >= 0 && previous >= 0 && class != previous {
			changeCount++
		}
		previous = class
	}
	return changeCount
}

// isCommonWord reports whether a word is what a sentence says about a credential, as in "the password is wrong".
func isCommonWord(word string) bool {
	word = strings.ToLower(word)
	isParticiple := matchesAnyEntry(word, strings.HasSuffix, "ed ing") && isName(word)
	return isParticiple || containsWord(getWords("common_words"), word)
}

// hasLongAlphanumericRun distinguishes a token from a name with the same prefix, which consists of short words.
func hasLongAlphanumericRun(value string) bool {
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isAlphanumeric(r) }) {
		if len(run) >= 24 || len(run) >= 16 && strings.ContainsAny(run, digits) {
			return true
		}
	}
	return isRandomLike(value)
}

// isNotPortMapping leaves out the 3306:3306 of `docker run -p`.
func isNotPortMapping(value string) bool {
	return !strings.Contains(value, ":") || strings.Trim(value, digits+":.") != ""
}

// isLongAndSecret distinguishes a secret key from the key of a row or an object, which has separators.
func isLongAndSecret(value string) bool {
	return len(value) >= 10 && isSecretLike(value) && !strings.ContainsAny(value, ":/.-")
}

// isPlaceholder reports whether a value only stands for a secret, or says where one is kept.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	return isShellVariable(value) ||
		isFilePath(value) ||
		isFunctionCall(value) ||
		isFiller(lower) ||
		isBetween(value, "%", "%") ||
		isBetween(value, "{", "}") ||
		containsWord(getWords("placeholder_words"), lower) ||
		matchesAnyEntry(lower, strings.HasPrefix, getWords("placeholder_prefixes")) ||
		matchesAnyEntry(value, strings.HasSuffix, "_PASSWORD _TOKEN _KEY _SECRET _HERE") // the name of a variable, or KEY_GOES_HERE
}

// isShellVariable distinguishes $TOKEN and $token from a password that starts with a dollar sign.
func isShellVariable(value string) bool {
	name, hasDollar := strings.CutPrefix(value, "$")
	if !hasDollar || strings.ContainsAny(name, "$!#@") {
		return false
	}
	return name == strings.ToUpper(name) || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") == ""
}

func isFilePath(value string) bool {
	return matchesAnyEntry(value, strings.HasPrefix, "/ ./ ../ ~/ @/ @.") && !isRandomLike(value)
}

// isFunctionCall finds getpass() and input("…"), of which value may be only the start.
func isFunctionCall(value string) bool {
	function, arguments, hasBracket := strings.Cut(value, "(")
	return hasBracket && isName(function) && (arguments == "" || strings.ContainsAny(arguments[:1], `'")`))
}

// isFiller finds "", "****" and "xxxx". A single x may be a value.
func isFiller(lower string) bool {
	return lower != "x" && strings.Trim(lower, `*x•.…?-_\ `) == ""
}

func isBetween(value, prefix, closing string) bool {
	return strings.HasPrefix(value, prefix) && strings.HasSuffix(value[len(prefix):], closing)
}
