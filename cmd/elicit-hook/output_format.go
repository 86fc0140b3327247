package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// The values of --format for rules, check, test and doctor.
const (
	textFormat   = "text"
	jsonFormat   = "json"
	githubFormat = "github"
)

// addFormatFlag declares --format, which takes textFormat, the default, or one of otherFormats.
func addFormatFlag(flags *pflag.FlagSet, otherFormats ...string) *string {
	format := new(textFormat)
	formats := append([]string{textFormat}, otherFormats...)
	last := len(formats) - 1
	usage := "the `FORMAT`: " + strings.Join(formats[:last], ", ") + " or " + formats[last]
	flags.Func("format", usage, func(value string) (err error) {
		*format, err = tomlfile.ParseEnum[string](value, formats...)
		return err
	})
	return format
}

// printJSON prints value on one line.
func (a *app) printJSON(value any) error {
	encoded, err := text.EncodeJSON(value)
	a.printLine("%s", encoded)
	return err
}

// A diagnostic is a message about a line of a file.
type diagnostic struct {
	Severity string   `json:"severity"` // error, warning or note
	Path     string   `json:"path,omitempty"`
	Line     int      `json:"line,omitempty"`
	Message  string   `json:"message"`
	Details  []string `json:"details,omitempty"`
}

// newDiagnostic describes err, at its file and line if it has those.
func newDiagnostic(severity string, err error) diagnostic {
	fileErr, ok := errors.AsType[*tomlfile.Error](err)
	if !ok {
		return diagnostic{Severity: severity, Message: err.Error()}
	}
	message := fileErr.Message
	if fileErr.Detail != "" {
		message += ": " + fileErr.Detail
	}
	return diagnostic{severity, fileErr.Path, fileErr.Line, message, fileErr.Excerpt}
}

// printAnnotation prints d as one workflow command of GitHub Actions.
func (a *app) printAnnotation(d diagnostic) {
	escapeData := strings.NewReplacer("%", "%25", "\n", "%0A").Replace
	escapeProperty := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace
	command := d.Severity
	if command == "note" {
		command = "notice"
	}
	if d.Path != "" {
		command += " file=" + escapeProperty(text.EscapeControls(getWorkspacePath(d.Path)))
	}
	if d.Line > 0 {
		command += ",line=" + strconv.Itoa(d.Line)
	}
	message := text.EscapeControls(d.Message)
	for _, detail := range d.Details {
		message += "\n" + text.EscapeControls(detail)
	}
	fmt.Fprintf(a.stdout, "::%s::%s\n", command, escapeData(message))
}

// getWorkspacePath returns path relative to $GITHUB_WORKSPACE, or else to the working directory. A path outside that stays absolute.
func getWorkspacePath(path string) string {
	workspace, _ := filepath.Abs(os.Getenv("GITHUB_WORKSPACE"))
	path, _ = filepath.Abs(path)
	for _, root := range []string{workspace, fsutil.ResolveSymlinks(workspace)} {
		if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return path
}

// reportFatalError prints err in format, and returns the error for stderr. GitHub Actions reads commands from stderr too,
// so there the result quotes no file.
func (a *app) reportFatalError(format string, err error) error {
	switch format {
	case githubFormat:
		a.printAnnotation(newDiagnostic("error", err))
		return errors.New("stopped at the error above")
	case jsonFormat:
		return errors.Join(err, a.printJSON(map[string]any{"diagnostics": []diagnostic{newDiagnostic("error", err)}}))
	}
	return err
}
