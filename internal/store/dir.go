// Package store persists state between runs of the hook: rule file versions, rate counters, cached
// answers, and each session's open calls and requests.
package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

// ErrNoStateDir says that nothing names a state directory.
var ErrNoStateDir = errors.New("cannot locate the state directory, as there is no home directory; set HOME or ELICIT_HOOK_STATE")

// Dir is the state directory. It is empty if there is none, and then every write fails.
type Dir string

// EnvVariable names the state directory in the environment.
const EnvVariable = "ELICIT_HOOK_STATE"

// Locate returns the directory that flag or the environment names.
func Locate(flag string) Dir { return LocateAt(cmp.Or(flag, os.Getenv(EnvVariable))) }

// LocateAt returns the state directory at dir, or the default one if dir is "".
func LocateAt(dir string) Dir {
	if dir == "" {
		base := os.Getenv("XDG_STATE_HOME")
		if !filepath.IsAbs(base) && runtime.GOOS == "windows" {
			base = os.Getenv("LocalAppData")
		}
		if !filepath.IsAbs(base) {
			home, err := os.UserHomeDir()
			if err != nil {
				return ""
			}
			base = filepath.Join(home, ".local", "state")
		}
		dir = filepath.Join(base, "elicit-hook")
	}
	dir, _ = filepath.Abs(dir)
	return Dir(dir)
}

// AppendStateFlag makes a message's advice to run trust work for this directory, if it is not the default one.
func (d Dir) AppendStateFlag(message string) string {
	if d == Locate("") || d == LocateAt("") {
		return message
	}
	return strings.ReplaceAll(message, "`elicit-hook trust`", "`elicit-hook trust --state \""+string(d)+"\"`")
}

// Path returns the path of an entry in the directory, or "" if there is no directory.
func (d Dir) Path(parts ...string) string {
	if d == "" {
		return ""
	}
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// Log returns the directory's audit log.
func (d Dir) Log() audit.Log { return audit.NewLog(string(d)) }

// WithLogWriter calls write with the lock held and the log open.
func (d Dir) WithLogWriter(now func() time.Time, write func(*audit.Writer) error) error {
	unlock, err := d.Lock(LockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	w, err := d.Log().OpenWriter(now)
	if err != nil {
		return err
	}
	defer w.Close()
	return write(w)
}

// Append adds some records to the log.
func (d Dir) Append(records ...*audit.Record) error {
	if len(records) == 0 {
		return nil
	}
	return d.WithLogWriter(time.Now, func(w *audit.Writer) error {
		_, err := w.Append(records...)
		return err
	})
}

// AppendLocked adds record to the log, and returns its line. The caller holds the lock.
func (d Dir) AppendLocked(record *audit.Record, now func() time.Time) (line string, err error) {
	log, err := d.Log().OpenWriter(now)
	if err != nil {
		return "", err
	}
	defer log.Close()
	return log.Append(record)
}

// WriteWithRecords replaces the file at path, and logs that in records. It appends them once data is on disk, so that the change never
// lacks its records, and a full disk leaves no record of a change that was not made. The caller holds the lock.
func (d Dir) WriteWithRecords(path string, data []byte, records ...*audit.Record) error {
	var loggedSeqs []int64
	err := fsutil.WriteDurableIf(path, data, fsutil.PrivateFileMode, func() error {
		for _, record := range records {
			_, err := d.AppendLocked(record, time.Now)
			if _, isUnsynced := errors.AsType[*audit.UnsyncedError](err); err == nil || isUnsynced {
				loggedSeqs = append(loggedSeqs, record.Seq)
			}
			if err != nil {
				return fmt.Errorf("the log cannot be written: %w; run `elicit-hook doctor`", err)
			}
		}
		return nil
	})
	if err == nil {
		return nil
	}
	if hash, _ := fsutil.HashFile(path); hash != digest.SHA256(data) {
		for _, seq := range loggedSeqs {
			retraction := &audit.Record{Event: audit.EventError, Code: audit.CodeRetracted, RequestSeq: seq, IsProblem: true, Reason: "that change was not made: " + err.Error()}
			_, _ = d.AppendLocked(retraction, time.Now) // err is reported, and this most likely has the same cause
		}
	}
	return err
}

const fingerprintKeyBytes = 32

// ReadFingerprintKey returns the key of fingerprints, and needs no lock. A truncated key counts as missing.
func (d Dir) ReadFingerprintKey() ([]byte, error) {
	key, err := fsutil.ReadFile(d.Path("key"), 1<<20)
	if err == nil && len(key) < fingerprintKeyBytes {
		return nil, os.ErrNotExist
	}
	return key, err
}

// LoadFingerprintKey is ReadFingerprintKey that creates a missing key. The caller holds the lock.
func (d Dir) LoadFingerprintKey() ([]byte, error) {
	key, err := d.ReadFingerprintKey()
	if !fsutil.IsNotExist(err) {
		return key, err
	}
	key = make([]byte, fingerprintKeyBytes)
	_, _ = rand.Read(key) // it never fails
	return key, fsutil.WriteDurable(d.Path("key"), key, fsutil.PrivateFileMode)
}

// Session is the short-lived state of one conversation.
type Session struct {
	dir  Dir
	name string
	// process is the client that shows the session's dialogs, or "" if that is not known.
	process string
}

// Session returns the state that is kept under an id.
func (d Dir) Session(id string) Session { return Session{dir: d, name: digest.HashKey(id)} }

// ProcessSession returns the state that outlives the conversations of one run of the client.
func (d Dir) ProcessSession(id string) Session { return d.Session("process " + id) }

// Path returns the path of one of the session's files, or with no name, of its directory.
func (s Session) Path(name string) string { return s.dir.Path("sessions", s.name, name) }

// WithProcess returns the session as the client process with id runs it.
func (s Session) WithProcess(id string) Session {
	s.process = id
	return s
}

// ProcessID returns the ID of the client process, or "" if that is not known.
func (s Session) ProcessID() string { return s.process }

// Dir returns the state directory that holds the session.
func (s Session) Dir() Dir { return s.dir }
