// Package settings reads Claude Code's settings files, and edits the hook's entries in place.
package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/fsutil"
)

const (
	maxFileBytes  = 16 << 20
	byteOrderMark = "\ufeff"
)

// Scope is one of Claude Code's settings files.
type Scope string

// The scopes, in order of precedence.
const (
	Managed Scope = "managed"
	Local   Scope = "local"
	Project Scope = "project"
	User    Scope = "user"
)

// GetFilePath returns the file of a scope. For the managed one, see GetDropInPath.
func (s Scope) GetFilePath(projectDir string) (string, error) {
	switch s {
	case Project:
		return filepath.Join(projectDir, ".claude", "settings.json"), nil
	case Local:
		return filepath.Join(projectDir, ".claude", "settings.local.json"), nil
	case User:
		if claudecode.GetConfigDir() == "" {
			return "", claudecode.ErrNoHome
		}
		return filepath.Abs(filepath.Join(claudecode.GetConfigDir(), "settings.json"))
	}
	return "", fmt.Errorf("unknown scope %q; use user, project, local or managed", s)
}

// File is a settings file that is valid JSON.
type File struct {
	Path       string
	root       hujson.Value
	rootObject *hujson.Object // the value of root
	prefix     string         // a byte order mark
	original   []byte         // what Bytes gave before any edit
	layout     layout
}

// Load reads a settings file. One that is missing or blank has no settings.
func Load(path string) (*File, error) {
	data, err := fsutil.ReadFile(path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads settings. Claude Code ignores a whole file for one comment or trailing comma, so those are errors.
func Parse(path string, data []byte) (*File, error) {
	f := &File{Path: path}
	if rest, found := bytes.CutPrefix(data, []byte(byteOrderMark)); found {
		f.prefix = byteOrderMark
		data = rest
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}\n")
	}
	var raw json.RawMessage
	err := json.Unmarshal(data, &raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := data[:max(0, syntax.Offset-1)]
		path = fmt.Sprintf("%s:%d", path, bytes.Count(before, []byte("\n"))+1)
	}
	if err == nil {
		f.root, err = hujson.Parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not valid JSON, so Claude Code ignores the file: %w; fix it (comments and trailing commas are not allowed)", path, err)
	}
	f.rootObject = castValue[*hujson.Object](&f.root)
	if f.rootObject == nil {
		return nil, fmt.Errorf("%s: not a JSON object; settings start with {", path)
	}
	f.original = f.Bytes()
	f.layout = detectLayout(f.rootObject, data)
	return f, nil
}

func (f *File) getHooks() *hujson.Object {
	return castValue[*hujson.Object](getMember(f.rootObject, "hooks"))
}

// Bytes returns the file with its edits.
func (f *File) Bytes() []byte { return append([]byte(f.prefix), f.root.Pack()...) }

// Value returns a top-level setting.
func (f *File) Value(name string) gjson.Result { return getValue(f.rootObject, name) }

// ListNames returns the names of the top-level settings.
func (f *File) ListNames() (names []string) {
	for _, member := range f.rootObject.Members {
		names = append(names, getName(member))
	}
	return names
}

// HasHook reports whether any entry runs the hook.
func (f *File) HasHook() bool { return slices.ContainsFunc(f.ListHandlers(), Handler.RunsHook) }

// Enable sets a top-level setting to true.
func (f *File) Enable(name string) {
	f.layout.ensureMember(f.rootObject, 0, name, hujson.Bool(true)).Value = hujson.Bool(true)
}

// Unset removes a top-level setting.
func (f *File) Unset(name string) { deleteMembers(f.rootObject, name) }

// BuildValidationCopy returns a copy for Claude Code to validate. It is exactly as valid as the file, but its
// variables are renamed so that they have no effect, and it disables the plugin markerID.
func (f *File) BuildValidationCopy(markerID string) []byte {
	root := f.root.Clone()
	top := castValue[*hujson.Object](&root)
	if env := castValue[*hujson.Object](getMember(top, "env")); env != nil {
		for i, member := range env.Members {
			env.Members[i].Name.Value = hujson.String("INERT_" + getName(member))
		}
	}
	if plugins := castValue[*hujson.Object](f.layout.ensureMember(top, 0, "enabledPlugins", &hujson.Object{})); plugins != nil {
		setMember(plugins, markerID, hujson.Bool(false))
	}
	return root.Pack()
}

// IsChanged reports whether the file has been edited since it was read.
func (f *File) IsChanged() bool { return !bytes.Equal(f.Bytes(), f.original) }

// Save writes the file atomically if it has changed. It writes through a link, and keeps the mode.
func (f *File) Save() error {
	if !f.IsChanged() {
		return nil
	}
	mode := fsutil.PrivateFileMode
	if info, err := os.Stat(f.Path); err == nil {
		mode = info.Mode().Perm()
	} else if _, err := os.Lstat(f.Path); err == nil {
		return fmt.Errorf("%s is a link to a file that does not exist; create that file, or remove the link", f.Path)
	}
	if mode&0o200 == 0 { // a rename would bypass the mode
		return fmt.Errorf("write %s: the file is read-only", f.Path)
	}
	return fsutil.WriteDurable(fsutil.ResolveSymlinks(f.Path), f.Bytes(), mode)
}
