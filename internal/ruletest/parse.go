// Package ruletest runs a policy's own tests.
package ruletest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// Suite is a file of cases.
type Suite struct {
	RulePaths []string
	Cases     []*Case
}

// Case is a request or a tool call, with its expected result.
type Case struct {
	Name           string
	Line           int
	stage          rules.Stage
	request        rules.Request
	properties     tomlfile.Table
	required       []string
	calls          []*mcp.Call
	agentType      string
	permissionMode string
	env            tomlfile.Table
	now            time.Time
	answer         form.Content // a person's, to test result rules
	expected       answerSummary
}

// An answerSummary is the part of an answer that a case compares.
type answerSummary struct {
	action  mcp.Action
	rule    string
	content form.Content
}

// LoadSuite reads a file of cases.
func LoadSuite(path string) (*Suite, error) {
	data, err := fsutil.ReadFile(path, tomlfile.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	doc, decodeErr := tomlfile.Decode(path, data)
	if decodeErr != nil {
		return nil, decodeErr
	}
	if doc.Root["rule"] != nil {
		return nil, doc.Errorf(tomlfile.KeyPosition{Key: "rule"}, "rule: this is a rule file; give a file of [[case]] tables")
	}
	s := &Suite{}
	var tables []tomlfile.Table
	key, err := decodeTable(doc.Root, keyDecoders{
		"rules": decodeInto(&s.RulePaths, tomlfile.ParseStrings),
		"case":  decodeInto(&tables, func(v any) ([]tomlfile.Table, error) { return tomlfile.ParseTables(v, "case") }),
	})
	if err != nil {
		return nil, doc.Errorf(tomlfile.KeyPosition{Key: key}, "%v", err)
	}
	for i, name := range s.RulePaths {
		if !filepath.IsAbs(name) {
			s.RulePaths[i] = filepath.Join(filepath.Dir(path), name)
		}
	}
	for i, table := range tables {
		position := tomlfile.KeyPosition{Table: "case", Index: i}
		c := &Case{properties: tomlfile.Table{}, Name: fmt.Sprintf("case %d", i+1), Line: doc.FindLine(position)}
		if position.Key, err = c.decode(table); err != nil {
			return nil, doc.Errorf(position, "case %d: %v", i+1, err)
		}
		s.Cases = append(s.Cases, c)
	}
	return s, nil
}

// keyDecoders maps each valid key of a table to the function that stores its value.
type keyDecoders map[string]func(value any) error

func decodeTable(table tomlfile.Table, decoders keyDecoders) (invalidKey string, err error) {
	return tomlfile.ReadKeys(table, slices.Sorted(maps.Keys(decoders)), func(key string, value any) error {
		if decode := decoders[key]; decode != nil {
			return decode(value)
		}
		return tomlfile.ErrUnknownKey
	})
}

func decodeInto[T any](target *T, parse func(any) (T, error)) func(any) error {
	return func(value any) (err error) {
		*target, err = parse(value)
		return err
	}
}

func decodeEnumInto[T ~string](target *T, values ...string) func(any) error {
	return decodeInto(target, func(v any) (T, error) { return tomlfile.ParseEnum[T](v, values...) })
}

func decodeTableInto(target *tomlfile.Table, example string) func(any) error {
	return decodeInto(target, func(v any) (tomlfile.Table, error) { return tomlfile.ParseTable(v, example) })
}

func (c *Case) decode(table tomlfile.Table) (invalidKey string, err error) {
	request := &c.request
	var tools []tomlfile.Table
	var expect tomlfile.Table
	invalidKey, err = decodeTable(table, keyDecoders{
		"name":            decodeInto(&c.Name, tomlfile.ParseString),
		"on":              decodeEnumInto(&c.stage, "call", "request"),
		"server":          decodeInto(&request.Server, tomlfile.ParseString),
		"source":          decodeEnumInto(&request.Source, mcp.Sources...),
		"message":         decodeInto(&request.Message, tomlfile.ParseString),
		"form":            decodeTableInto(&c.properties, `{ version = { type = "string" } }`),
		"required":        decodeInto(&c.required, tomlfile.ParseStrings),
		"url":             decodeInto(&request.URL, tomlfile.ParseString),
		"tool":            decodeInto(&tools, parseTools),
		"env":             decodeTableInto(&c.env, `{ NAME = "value" }`),
		"now":             decodeInto(&c.now, parseTime),
		"agent_type":      decodeInto(&c.agentType, tomlfile.ParseString),
		"permission_mode": decodeInto(&c.permissionMode, tomlfile.ParseString),
		"project_dir":     decodeInto(&request.ProjectDir, tomlfile.ParseString),
		"repository":      decodeInto(&request.Repository, tomlfile.ParseString),
		"answer":          decodeInto(&c.answer, parseContent),
		"expect":          decodeTableInto(&expect, `{ action = "accept", content = {} }`),
	})
	if err != nil {
		return invalidKey, err
	}
	_, err = tomlfile.ReadKeys(c.env, nil, func(_ string, v any) error { return decodeInto(new(string), tomlfile.ParseString)(v) })
	if err != nil {
		return "env", fmt.Errorf("env: %w", err)
	}
	_, err = decodeTable(expect, keyDecoders{
		"action":  decodeEnumInto(&c.expected.action, "accept", "decline", "cancel", "ask", "delegate", "none"),
		"content": decodeInto(&c.expected.content, parseContent),
		"rule":    decodeInto(&c.expected.rule, tomlfile.ParseString),
	})
	switch {
	case err != nil:
		return "expect", fmt.Errorf("expect: %w", err)
	case request.Server == "":
		return "", errors.New(`server is missing; add server = "NAME"`)
	case c.expected.action == "":
		return "", errors.New(`expect.action is missing; add expect = { action = "ask" }`)
	}
	request.Cwd = request.ProjectDir
	request.Repository = cmp.Or(request.Repository, request.ProjectDir)
	request.HomeDir = ruleset.ResolveHomeDir()
	if request.Repository == "~" || strings.HasPrefix(request.Repository, "~/") {
		request.Repository = request.HomeDir + request.Repository[1:]
	}
	for _, tool := range tools {
		if err := c.addCall(tool); err != nil {
			return "", fmt.Errorf("tool: %w", err)
		}
	}
	if c.stage == rules.OnCall {
		return "", c.completeCall(table)
	}
	return "", c.completeRequest()
}

func parseTools(v any) ([]tomlfile.Table, error) {
	if tool, ok := v.(tomlfile.Table); ok {
		return []tomlfile.Table{tool}, nil
	}
	return tomlfile.ParseTables(v, "case.tool")
}

func parseTime(v any) (time.Time, error) {
	span, err := rules.ReadTime(v)
	return span.Start, err
}

// parseContent converts TOML content to the JSON types that the client would send.
func parseContent(v any) (content form.Content, err error) {
	literal, err := rules.ReadContent(v)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(literal)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &content)
	return content, err
}

func (c *Case) addCall(tool tomlfile.Table) error {
	name, input := "", tomlfile.Table{}
	var isReadOnly bool
	_, err := decodeTable(tool, keyDecoders{
		"read_only": decodeInto(&isReadOnly, tomlfile.ParseBool),
		"name":      decodeInto(&name, tomlfile.ParseString),
		"input":     decodeTableInto(&input, `{ query = "select 1" }`),
	})
	if err != nil {
		return err
	}
	inputJSON, err := text.EncodeJSON(input)
	if err != nil {
		return fmt.Errorf("input: %w", err)
	}
	call := mcp.NewCall(c.request.Server, name, inputJSON)
	if tool["read_only"] != nil {
		call.IsReadOnly = &isReadOnly
	}
	call.AgentType = c.agentType
	call.PermissionMode = c.permissionMode
	c.calls = append(c.calls, call)
	return nil
}

func (c *Case) completeCall(table tomlfile.Table) error {
	const fix = `it describes a form, and this case is about a call; remove it, or remove on = "call"`
	for _, key := range []string{"message", "form", "required", "url", "answer"} {
		if table[key] != nil {
			return fmt.Errorf("%s: %s", key, fix)
		}
	}
	if c.expected.content != nil {
		return errors.New("expect.content: " + fix)
	}
	if len(c.calls) != 1 || c.calls[0].Tool == "" {
		return errors.New(`a case about a call needs exactly one tool; write tool = { name = "NAME", input = {} }`)
	}
	c.request.IsUnknown = true
	return nil
}

func (c *Case) completeRequest() (err error) {
	request := &c.request
	switch {
	case c.expected.action == mcp.None:
		return errors.New(`only a call can end in "none"; expect "ask" of a form that no rule answers, or add on = "call"`)
	case c.expected.action == mcp.Accept && c.expected.content == nil:
		return errors.New("expect.content is missing; an accept must say what it sends, if only {}")
	case request.URL != "":
		request.Mode = mcp.URLMode
		return nil
	}
	schema := map[string]any{"type": "object", "properties": c.properties}
	if c.required != nil {
		schema["required"] = c.required
	}
	request.Mode = mcp.FormMode
	request.Schema, err = text.EncodeJSON(schema)
	if err != nil {
		return fmt.Errorf("form: %w", err)
	}
	return nil
}
