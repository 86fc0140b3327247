package rules

import (
	"net/url"
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
)

// Request is what a server asked, and where. It can wait on disk for its result.
type Request struct {
	Server     string   `json:"server"`
	Mode       mcp.Mode `json:"mode"`
	Message    string   `json:"message"`
	Schema     string   `json:"schema"`
	URL        string   `json:"url"`
	ProjectDir string   `json:"project_dir"`
	// Repository is the root of the main checkout, and MainCheckoutDir is the counterpart of ProjectDir there.
	Repository      string `json:"repository"`
	MainCheckoutDir string `json:"place"`
	Cwd             string `json:"cwd"`
	Session         string `json:"session"`
	// Client names the program that the server is connected to.
	Client string `json:"client,omitempty"`
	// HomeDir is what ~ stands for in a repository condition, with its links resolved, or "".
	HomeDir string `json:"home_dir,omitempty"`
	// GuardDir is another project of the session, whose rules only guard, or "".
	GuardDir string `json:"guard_dir,omitempty"`
	// Source is where the server is configured, or "" if that is not known.
	Source string `json:"source,omitempty"`
	// ShadowsUserServer is set for a project's server that has the name of one of the user's.
	ShadowsUserServer bool `json:"shadows_user_server,omitempty"`
	// IsUnknown is set for a result whose request is not known: it has no message, schema or URL.
	IsUnknown bool `json:"unseen"`
	// Redaction is set for a request that was rebuilt from the log.
	Redaction *Redaction `json:"-"`

	// These are parsed on first use.
	form        *form.Form
	parsedURL   *url.URL
	isURLParsed bool
}

// NewRequest returns a request whose message is in the shape that rules compare.
func NewRequest(r Request) *Request {
	r.Message = normalizeMessage(r.Message)
	return &r
}

// Form returns the form, or nil for a URL request and for one that was not seen.
func (r *Request) Form() *form.Form {
	if r.Redaction != nil {
		return r.Redaction.Form
	}
	if r.form == nil && r.Mode == mcp.FormMode && !r.IsUnknown {
		r.form = form.Parse(r.Schema, r.Message)
	}
	return r.form
}

// IsSensitive reports whether the form asks for a credential.
func (r *Request) IsSensitive() bool {
	if r.Redaction != nil {
		return r.Redaction.IsSensitive
	}
	return r.Form() != nil && r.Form().IsSensitive()
}

// ParsedURL returns the URL, or nil if there is none that parses.
func (r *Request) ParsedURL() *url.URL {
	if !r.isURLParsed && r.URL != "" {
		r.isURLParsed = true
		// Browsers read a backslash as a slash and Go does not, so the two could disagree on the host.
		if beforeQuery, _, _ := strings.Cut(r.URL, "?"); !strings.Contains(beforeQuery, `\`) {
			r.parsedURL, _ = url.Parse(r.URL) // nil on error
		}
	}
	return r.parsedURL
}

// Host returns the URL's host, or "".
func (r *Request) Host() string {
	const maxHostBytes = 254
	parsed := r.ParsedURL()
	if parsed == nil || parsed.Scheme == "" || len(parsed.Hostname()) > maxHostBytes {
		return ""
	}
	return normalizeHost(parsed.Hostname())
}

func normalizeMessage(s string) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	s = strings.ReplaceAll(s, "\r", "\n")
	return strings.TrimSpace(s)
}

func normalizeHost(s string) string { return strings.ToLower(strings.TrimSuffix(s, ".")) }
