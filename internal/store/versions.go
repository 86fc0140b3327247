package store

import (
	"errors"
	"fmt"
	"os"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
)

// SaveVersion stores the content of a file under its hash, unless it is there already and not cut short.
func (d Dir) SaveVersion(hash string, content []byte) error {
	path := d.Path("versions", hash)
	info, err := os.Stat(path)
	if err == nil && info.Size() == int64(len(content)) {
		return nil
	}
	return fsutil.WriteDurable(path, content, fsutil.PrivateFileMode)
}

// ReadVersion returns the content that was kept under a hash, once it is seen to have that hash.
func (d Dir) ReadVersion(hash string) ([]byte, error) {
	if !digest.IsSHA256(hash) {
		return nil, errors.New("that is not the hash of a file")
	}
	path := d.Path("versions", hash)
	content, err := fsutil.ReadFile(path, tomlfile.MaxFileBytes)
	if err == nil && digest.SHA256(content) != hash {
		return nil, fmt.Errorf("%s was changed: it no longer has that hash", path)
	}
	return content, err
}

func (d Dir) getLastGoodPath(path string) string { return d.Path("last-good", digest.HashKey(path)) }

// ReadLastGoodHash returns the hash of a rule file when it was last intact and trusted, or "".
func (d Dir) ReadLastGoodHash(path string) string {
	hash, _ := fsutil.ReadFile(d.getLastGoodPath(path), 1<<20)
	return string(hash)
}

// SaveLastGoodHash records which version of a rule file is the last good one. That version must be stored.
func (d Dir) SaveLastGoodHash(path, hash string) error {
	return fsutil.WriteDurable(d.getLastGoodPath(path), []byte(hash), fsutil.PrivateFileMode)
}

// SaveLastGood stores file as the last good version of its path. The first one in a worktree counts for the main checkout too.
func (d Dir) SaveLastGood(file *policy.RuleFile) error {
	if err := d.SaveVersion(file.Hash, file.Source); err != nil {
		return err
	}
	if file.Identity() != file.Path && d.ReadLastGoodHash(file.Identity()) == "" {
		if err := d.SaveLastGoodHash(file.Identity(), file.Hash); err != nil {
			return err
		}
	}
	return d.SaveLastGoodHash(file.Path, file.Hash)
}
