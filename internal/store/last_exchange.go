package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// lastExchangeTTL is how long a session keeps its last exchange.
const lastExchangeTTL = time.Hour

// ExchangeKind selects one of a session's last exchanges. Its value is the suffix of the file's name.
type ExchangeKind string

// A session keeps one exchange of each kind, so that a later call hides neither a form nor a denial.
const (
	FormExchange  ExchangeKind = ""
	DecidedCall   ExchangeKind = "-call"
	UndecidedCall ExchangeKind = "-undecided-call"
	// AllowedCall is a call that met the permission prompt and then ran.
	AllowedCall ExchangeKind = "-allowed-call"
)

func listExchangeKinds() []ExchangeKind {
	return []ExchangeKind{FormExchange, DecidedCall, UndecidedCall, AllowedCall}
}

func (kind ExchangeKind) fileName() string { return "last" + string(kind) }

// LastExchange is the latest request or call of a session and what became of it. It holds no sensitive value.
type LastExchange struct {
	Kind ExchangeKind `json:"kind,omitempty"`
	Time time.Time    `json:"at"`
	// Seq is the record of the answer, or of the request while it has none.
	Seq     int64         `json:"seq"`
	Request rules.Request `json:"request"`
	Calls   []*mcp.Call   `json:"calls"`
	// IsSensitive says that something was taken out of the request, the calls or the content.
	IsSensitive bool `json:"sensitive"`
	// IsAnswerSensitive says that the form asks for a credential, or that one was taken out of the content.
	IsAnswerSensitive bool `json:"sensitive_answer,omitempty"`
	// IsTooLarge says that the exchange was not kept. Request.IsUnknown is then set.
	IsTooLarge bool `json:"too_large"`
	// HasExplicitRules says that the hook or the proxy ran with --rules, and so reads no saved answer.
	HasExplicitRules bool `json:"explicit_rules,omitempty"`
	// IsAmbiguous is set for an answer that may belong to several requests. Request.IsUnknown is then set.
	IsAmbiguous bool `json:"doubtful"`

	// Action is what the person or the rules answered. It is ask while the dialog is open.
	Action mcp.Action       `json:"action"`
	By     policy.Responder `json:"by"`
	// Content is kept only for a person's own answer, be it fresh or remembered.
	Content form.Content `json:"content"`
	// Rule names the rule that answered, or that refused the person's answer.
	Rule string `json:"rule"`
	// IsRejected says that the person's accept was not sent.
	IsRejected bool `json:"vetoed"`
}

// IsFromDialog reports whether the answer came from the dialog, and not from the hook.
func (l *LastExchange) IsFromDialog() bool {
	return l.By == policy.ByPerson || l.By == policy.ByClient || l.By == policy.ByUnknown
}

// SaveLastExchange replaces the session's last exchange of last.Kind. The caller holds the lock, except for an
// UndecidedCall, which two parallel writes may leave unreadable. It writes in place,
// which on every decision costs far less than a new file and a rename.
func (s Session) SaveLastExchange(last *LastExchange) error {
	data, err := text.EncodeJSON(last)
	if err != nil {
		return err
	}
	f, size, err := fsutil.OpenRegular(s.Path(last.Kind.fileName()), os.O_WRONLY|os.O_CREATE)
	if err == nil {
		_, err = f.WriteString(data)
		if err == nil && size > int64(len(data)) {
			err = f.Truncate(int64(len(data)))
		}
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		_ = fsutil.RemoveIfExists(s.Path(last.Kind.fileName())) // an earlier exchange must not pass for the last
	}
	return err
}

// ListLastExchanges returns the session's last exchange of each of kinds, from the past hour.
// The newest is first.
func (s Session) ListLastExchanges(now time.Time, kinds ...ExchangeKind) []*LastExchange {
	return s.dir.loadLastExchanges([]string{s.Path("")}, now, kinds)
}

// ListLastExchanges is Session.ListLastExchanges for every session.
func (d Dir) ListLastExchanges(now time.Time, kinds ...ExchangeKind) []*LastExchange {
	dirs, _ := fsutil.ListDir(d.Path("sessions"), "") // a directory that cannot be listed has none
	return d.loadLastExchanges(dirs, now, kinds)
}

func (d Dir) loadLastExchanges(dirs []string, now time.Time, kinds []ExchangeKind) (exchanges []*LastExchange) {
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return expireLastExchange(dir, now).IsZero() })
	if len(dirs) == 0 {
		return nil
	}
	if unlock, err := d.Lock(LockTimeout); err == nil { // without it, one that is being written is unreadable
		defer unlock()
	}
	for _, dir := range dirs {
		for _, kind := range kinds {
			last, err := fsutil.ReadJSON[LastExchange](filepath.Join(dir, kind.fileName()))
			if err == nil && (kind == FormExchange || len(last.Calls) == 1 && last.Calls[0] != nil) {
				last.Kind = kind
				exchanges = append(exchanges, &last)
			}
		}
	}
	slices.SortStableFunc(exchanges, func(a, b *LastExchange) int { return b.Time.Compare(a.Time) })
	return exchanges
}

// expireLastExchange deletes a session's last exchanges and recent answers that have expired, and returns when the next one will.
func expireLastExchange(dir string, now time.Time) (nextExpiry time.Time) {
	names := []string{recentAnswersFile}
	for _, kind := range listExchangeKinds() {
		names = append(names, kind.fileName())
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		switch expiresAt := info.ModTime().Add(lastExchangeTTL); {
		case now.After(expiresAt):
			_ = fsutil.RemoveIfExists(path) // if it stays, it is found to have expired again
		case nextExpiry.IsZero() || expiresAt.Before(nextExpiry):
			nextExpiry = expiresAt
		}
	}
	return nextExpiry
}

// ToSubjects returns the exchange as rules see it.
func (l *LastExchange) ToSubjects() []*rules.Subject {
	if l.Kind == FormExchange {
		return rules.NewSubjects(&l.Request, l.Calls)
	}
	return []*rules.Subject{rules.NewCallSubject(&l.Request, l.Calls[0])}
}
