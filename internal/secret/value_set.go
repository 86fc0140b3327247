package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Lengths, in characters.
const (
	// A window is a run of consecutive characters of a value. Each window of a value is masked wherever it is repeated.
	sensitiveWindowLength = 8
	// TypedWindowLength is the length of a window of typed text that is not sensitive.
	TypedWindowLength = 12
	// minInWordLength is the length from which a value is masked even inside a longer word.
	minInWordLength = 4
	// minAlphanumericLength is the number of letters and digits from which they identify a value without its punctuation.
	minAlphanumericLength = 6
)

const (
	// maxKnownValueBytes is the length of the prefix of one value that is hashed.
	maxKnownValueBytes = 64 << 10
	saltLength         = 8
	digestBits         = 44
)

// ValueSet recognises sensitive values and typed text without holding them. The zero value knows none.
//
// It holds a salted hash of each window. A reader who guesses one window can extend it a character at a
// time, so a window is hashed without its letter case and with each character merged with a neighbour
// (see mergePair). No hash tells the resulting candidates apart, which is also why escapes are decoded
// in the text to mask: the hashes of an escaped form would. A sensitive value that is shorter than
// a window has one hash, of its exact characters in lower case.
type ValueSet struct {
	// salts has one element, unless concurrent hooks each chose one.
	salts  []string
	hashes map[windowHash]struct{}
	// hasLength says which window lengths have a hash.
	hasLength [TypedWindowLength + 1]bool
}

// A windowHash is the length of a window, followed by digestBits of its salted SHA-256.
type windowHash uint64

func (h windowHash) length() uint64 { return uint64(h >> digestBits) }

func hashWindow(salt string, window []rune) windowHash {
	input := make([]byte, 0, saltLength+TypedWindowLength*utf8.UTFMax)
	input = append(input, salt...)
	for _, r := range window {
		if len(window) >= sensitiveWindowLength {
			r = mergePair(r)
		}
		input = utf8.AppendRune(input, r)
	}
	sum := sha256.Sum256(input)
	digest := binary.BigEndian.Uint64(sum[:]) >> (64 - digestBits)
	return windowHash(uint64(len(window))<<digestBits | digest)
}

// mergePair maps two adjacent characters to one: a and b, c and d, 0 and 1, and so on.
// Merging more would mask unrelated text.
func mergePair(r rune) rune {
	if 'a' <= r && r <= 'z' {
		return r - (r-'a')%2
	}
	return r | 1
}

// Add hashes the strings and numbers inside sensitive JSON values. It returns the new hashes as lines for LoadHashes, or "" if
// all were known.
func (set *ValueSet) Add(values ...any) (lines string) {
	var added []byte
	for _, value := range ListScalars(values...) {
		for _, variant := range listVariants(value) {
			all := decodeText(variant, utf8.DecodeRuneInString)
			added = set.addWindows(added, all.characters, min(len(all.characters), sensitiveWindowLength))
			if letters := all.filterAlphanumeric().characters; len(letters) >= minAlphanumericLength {
				added = set.addWindows(added, letters, min(len(letters), sensitiveWindowLength))
			}
		}
	}
	return string(added)
}

// AddTyped is Add for values that a person typed and that are not sensitive. Only MaskWithTyped hides them.
func (set *ValueSet) AddTyped(values ...any) (lines string) {
	var added []byte
	for _, value := range ListScalars(values...) {
		all := decodeText(value[:min(len(value), maxKnownValueBytes)], utf8.DecodeRuneInString)
		added = set.addWindows(added, all.characters, TypedWindowLength)
		added = set.addWindows(added, all.filterAlphanumeric().characters, TypedWindowLength)
	}
	return string(added)
}

// listVariants returns a sensitive value, and the parts of it that a server may repeat alone.
func listVariants(value string) []string {
	value = value[:min(len(value), maxKnownValueBytes)]
	variants := []string{value, strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n"))}
	if address, err := url.Parse(value); err == nil {
		password, _ := address.User.Password()
		variants = append(variants, password)
	}
	if scheme, credential, _ := strings.Cut(value, " "); containsWord("bearer basic token bot apikey", foldASCII(scheme)) {
		variants = append(variants, credential)
	}
	return slices.Compact(variants)
}

// addWindows hashes each window of length characters. It appends to lines one line with the salt and the new hashes. The
// newline comes first, so that a line that a full disk truncated does not corrupt the next.
func (set *ValueSet) addWindows(lines []byte, characters []rune, length int) []byte {
	var added []windowHash
	for start := 0; start+length <= len(characters); start++ {
		window := characters[start : start+length]
		if isBlank(window) || set.hasWindow(window) {
			continue
		}
		if set.salts == nil {
			set.salts = []string{rand.Text()[:saltLength]}
		}
		hash := hashWindow(set.salts[0], window)
		set.addHash(hash)
		added = append(added, hash)
	}
	if added == nil {
		return lines
	}
	slices.Sort(added) // the order of the windows is not stored
	lines = append(lines, "\n"+set.salts[0]...)
	for _, hash := range added {
		lines = strconv.AppendUint(append(lines, ' '), uint64(hash), 16)
	}
	return lines
}

func isBlank(window []rune) bool {
	return !slices.ContainsFunc(window, func(r rune) bool { return r != ' ' })
}

// LoadHashes adds the hashes in lines that Add or AddTyped returned. It ignores malformed entries.
func (set *ValueSet) LoadHashes(lines string) {
	for line := range strings.Lines(lines) {
		salt, hashes, hasHashes := strings.Cut(line, " ")
		if !hasHashes || len(salt) != saltLength {
			continue
		}
		if !slices.Contains(set.salts, salt) {
			set.salts = append(set.salts, salt)
		}
		for digits := range strings.FieldsSeq(hashes) {
			number, err := strconv.ParseUint(digits, 16, 64)
			if hash := windowHash(number); err == nil && hash.length() <= TypedWindowLength {
				set.addHash(hash)
			}
		}
	}
}

func (set *ValueSet) addHash(hash windowHash) {
	if set.hashes == nil {
		set.hashes = map[windowHash]struct{}{}
	}
	set.hashes[hash] = struct{}{}
	set.hasLength[hash.length()] = true
}

func (set *ValueSet) hasWindow(window []rune) bool {
	for _, salt := range set.salts {
		if _, found := set.hashes[hashWindow(salt, window)]; found {
			return true
		}
	}
	return false
}
