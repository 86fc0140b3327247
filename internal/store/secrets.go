package store

import (
	"errors"
	"os"
	"strings"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/secret"
)

const (
	secretsFile = "secrets"
	// maxSecretsFileBytes holds about 300,000 hashes, up to two for each character. Past it, the older half is deleted.
	maxSecretsFileBytes = 4 << 20
)

// listSecretsPaths returns where hashes are kept: with the session, which can be resumed, and with the
// process, whose servers still know the values after the conversation was cleared.
func (s Session) listSecretsPaths() []string {
	if s.process == "" {
		return []string{s.Path(secretsFile)}
	}
	return []string{s.Path(secretsFile), s.dir.ProcessSession(s.process).Path(secretsFile)}
}

// LoadSecrets returns the set of the sensitive values and typed text that the session has seen. It adds
// values to it and stores their hashes. Even after an error, the set contains values.
func (s Session) LoadSecrets(values ...any) (secrets *secret.ValueSet, err error) {
	secrets = &secret.ValueSet{}
	for _, path := range s.listSecretsPaths() {
		lines, _ := fsutil.ReadStateFile(path) // most sessions have none
		secrets.LoadHashes(string(lines))
		if len(lines) > maxSecretsFileBytes {
			_, newer, _ := strings.Cut(string(lines[len(lines)/2:]), "\n")
			err = errors.Join(err, fsutil.WriteAtomic(path, []byte(newer)))
		}
	}
	return secrets, errors.Join(err, s.AppendHashes(secrets.Add(values...)))
}

// AppendHashes stores lines that a secret.ValueSet returned, for LoadSecrets.
func (s Session) AppendHashes(lines string) (err error) {
	if lines == "" {
		return nil
	}
	for _, path := range s.listSecretsPaths() {
		err = errors.Join(err, fsutil.AppendFile(path, os.O_CREATE, lines))
	}
	return err
}
