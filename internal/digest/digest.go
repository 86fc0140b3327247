// Package digest computes the hashes that name stored files.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// SHA256 returns the hex SHA-256 of data.
func SHA256[T string | []byte](data T) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:])
}

// IsSHA256 reports whether s could have come from SHA256.
func IsSHA256(s string) bool { return len(s) == 2*sha256.Size && isHex(s) }

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// HashKey returns a name, fit for a file, that differs whenever any of the parts does.
func HashKey(parts ...string) string {
	var joined []byte
	for _, part := range parts {
		joined = fmt.Appendf(joined, "%d:%s", len(part), part)
	}
	return SHA256(joined)[:keyLength]
}

const keyLength = 32

// IsHashKey reports whether name could have come from HashKey.
func IsHashKey(name string) bool {
	return len(name) == keyLength && isHex(name)
}
