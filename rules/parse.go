package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// The time that a command gets if its table names none.
const (
	DelegateTimeout = 60 * time.Second
	NotifyTimeout   = 30 * time.Second
)

// Parse reads a rule file, or returns its first error by line. It compiles no jq and no regex: that
// waits until a rule needs them.
func Parse(path string, data []byte) (*File, *tomlfile.Error) {
	doc, fileErr := tomlfile.Decode(path, data)
	if fileErr != nil {
		return nil, fileErr
	}
	p := parseDocument(doc)
	if p.errs != nil {
		return nil, p.formatError(p.errs[0])
	}
	return p.file, nil
}

// ListErrors returns every error of a rule file in line order, with those of its jq and regexes.
// An error in the TOML itself is the only one.
func ListErrors(path string, data []byte) (fileErrors []*tomlfile.Error) {
	doc, fileErr := tomlfile.Decode(path, data)
	if fileErr != nil {
		return []*tomlfile.Error{fileErr}
	}
	p := parseDocument(doc)
	for _, e := range p.errs {
		fileErrors = append(fileErrors, p.formatError(e))
	}
	fileErrors = append(fileErrors, p.file.ListCompileErrors()...)
	tomlfile.SortByLine(fileErrors)
	return fileErrors
}

// A parser reads a document into file, and continues after an error. file then lacks the invalid keys.
type parser struct {
	file *File
	errs []parseError
}

// A parseError is an error whose message is not built yet, since the hook shows only the first.
type parseError struct {
	line  int
	label string // of the table, or "" at the top of the file
	cause error
}

func (p *parser) addError(position tomlfile.KeyPosition, label string, cause error) {
	p.errs = append(p.errs, parseError{p.file.Document.FindLine(position), label, cause})
}

func (p *parser) addKeyErrors(table string, index int, label string, keyErrors tomlfile.KeyErrors) {
	for _, keyErr := range keyErrors {
		p.addError(tomlfile.KeyPosition{Table: table, Index: index, Key: keyErr.Key}, label, keyErr)
	}
}

func (p *parser) formatError(e parseError) *tomlfile.Error {
	message := e.cause.Error()
	if e.label != "" {
		message = e.label + ": " + message
	}
	return &tomlfile.Error{Path: p.file.Document.Path, Line: e.line, Message: message}
}

func parseDocument(doc *tomlfile.Document) *parser {
	p := &parser{file: &File{Document: doc}}
	var strayKeys []string // those of a rule that has no header
	for _, keyErr := range fileKeys.readTable(p, doc.Root) {
		if findKeyIndex(keyErr.Key) >= 0 {
			strayKeys = append(strayKeys, keyErr.Key)
		} else {
			p.addError(tomlfile.KeyPosition{Key: keyErr.Key}, "", keyErr)
		}
	}
	if strayKeys != nil {
		findLine := func(key string) int { return doc.FindLine(tomlfile.KeyPosition{Key: key}) }
		key := slices.MinFunc(strayKeys, func(a, b string) int { return findLine(a) - findLine(b) })
		p.addError(tomlfile.KeyPosition{Key: key}, "", fmt.Errorf("unknown key %s; put [[rule]] on the line above the rule", text.Quote(key)))
	}
	slices.SortStableFunc(p.errs, func(a, b parseError) int { return a.line - b.line })
	return p
}

func (p *parser) readRules(value any) error {
	tables, err := tomlfile.ParseTables(value, "rule")
	keys := listKeyNames()
	positionByName := make(map[string]int, len(tables))
	for i, table := range tables {
		r := &Rule{Position: i + 1, table: table}
		keyErrors := r.readTable(keys)
		if keyErrors != nil {
			p.addKeyErrors("rule", i, r.Label(), keyErrors)
		}
		violations := r.listViolations(keyErrors)
		if first := positionByName[r.Name]; first != 0 {
			violations = append(violations, violation{"name", fmt.Sprintf("name: rule %d has it too; give each rule its own", first)})
		} else {
			positionByName[r.Name] = r.Position
		}
		for _, v := range violations {
			p.addError(tomlfile.KeyPosition{Table: "rule", Index: i, Key: v.key}, r.Label(), errors.New(v.message))
		}
		p.file.rules = append(p.file.rules, r)
	}
	return err
}

// readTable sets the fields of r from the valid keys of its table.
func (r *Rule) readTable(keys []string) tomlfile.KeyErrors {
	r.conditions = make([]condition, len(ruleKeys))
	keyErrors := tomlfile.ListKeyErrors(r.table, keys, r.readKey)
	if r.table["on"] == nil {
		r.stages = []Stage{OnRequest}
	}
	r.isNamed = r.Name != ""
	if !r.isNamed {
		r.Name = strconv.Itoa(r.Position)
	}
	if r.Action == mcp.Delegate {
		r.Command.Timeout = cmp.Or(r.Command.Timeout, DelegateTimeout)
	}
	for i := range ruleKeys {
		if newDefault := ruleKeys[i].newDefault; r.conditions[i] == nil && newDefault != nil {
			r.conditions[i] = newDefault(r)
		}
	}
	return keyErrors
}

func (p *parser) readNotifications(value any) error {
	tables, err := tomlfile.ParseTables(value, "notify")
	for i, table := range tables {
		n := &Notify{Position: i + 1, Command: Command{Timeout: NotifyTimeout}}
		label := "notify " + strconv.Itoa(n.Position)
		keyErrors := notifyKeys.readTable(n, table)
		p.addKeyErrors("notify", i, label, keyErrors)
		if !isKeyWritten("command", table, keyErrors) {
			p.addError(tomlfile.KeyPosition{Table: "notify", Index: i}, label, errors.New(missingCommandMessage))
		}
		p.file.Notify = append(p.file.Notify, n)
	}
	return err
}

func (p *parser) readSettings(value any) error {
	table, ok := value.(tomlfile.Table)
	if !ok {
		return tomlfile.NewTypeError(value, "[settings], with single brackets")
	}
	p.addKeyErrors("settings", 0, "settings", settingsKeys.readTable(p.file, table))
	return nil
}

// ReadObserveSetting reports whether a broken file has observe = true. After a TOML syntax error, that is known only
// if the setting itself is intact.
func ReadObserveSetting(data []byte) (observe, isKnown bool) {
	doc, fileErr := tomlfile.Decode("", data)
	if fileErr != nil {
		value := tomlfile.FindBrokenValue(data, "settings", "observe")
		return value == true, value != nil
	}
	settings, _ := doc.Root["settings"].(tomlfile.Table)
	return settings["observe"] == true, true
}
