package store

import (
	"bytes"
	"crypto/sha256"
	"errors"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Both directories are caches, which may be deleted at any time.
const (
	// indexDir has one index for each path, behind a checksum.
	indexDir = "index"
	// checkedNamesDir has an empty file for each set of names that an indexed file has been compared with.
	checkedNamesDir = "names-checked"
	maxCacheCount   = 500
)

// computeIndexChecksum also covers the release, as another may read the same content differently.
func computeIndexChecksum(contentHash string, index []byte) []byte {
	checksum := sha256.New()
	checksum.Write([]byte(digest.HashKey(rules.IndexVersion, audit.Release, contentHash)))
	checksum.Write(index)
	return checksum.Sum(nil)
}

// ReadIndex returns the index of the rule file at path, or nil unless it is intact and was built for contentHash.
func (d Dir) ReadIndex(path, contentHash string) []byte {
	data, err := fsutil.ReadStateFile(d.Path(indexDir, digest.HashKey(path)))
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], computeIndexChecksum(contentHash, data[sha256.Size:])) {
		return nil
	}
	return data[sha256.Size:]
}

// SaveIndex replaces the index of file.
func (d Dir) SaveIndex(file *policy.RuleFile, index []byte) error {
	err := fsutil.WriteAtomic(d.Path(indexDir, digest.HashKey(file.Path)), append(computeIndexChecksum(file.Hash, index), index...))
	return errors.Join(err, deleteOldestFiles(d.Path(indexDir), maxCacheCount))
}

// AreNamesChecked reports whether MarkNamesChecked was called with key.
func (d Dir) AreNamesChecked(key string) bool { return fsutil.Exists(d.Path(checkedNamesDir, key)) }

// MarkNamesChecked records that the comparison with key need not be repeated.
func (d Dir) MarkNamesChecked(key string) error {
	return errors.Join(fsutil.WriteAtomic(d.Path(checkedNamesDir, key), nil), deleteOldestFiles(d.Path(checkedNamesDir), maxCacheCount))
}
