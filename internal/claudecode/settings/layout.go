package settings

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"github.com/tailscale/hujson"
)

// layout is how a file is spaced, so that additions look like the rest. It is zero for a file on one line.
type layout struct{ newline, indent string }

func detectLayout(top *hujson.Object, data []byte) layout {
	l := layout{"\n", "  "}
	if bytes.Contains(data, []byte("\r\n")) {
		l.newline = "\r\n"
	}
	if len(top.Members) == 0 {
		return l
	}
	_, indent, isMultiline := strings.CutLast(string(top.Members[0].Name.BeforeExtra), "\n")
	if !isMultiline {
		return layout{}
	}
	return layout{l.newline, strings.ReplaceAll(indent, "\r", "")}
}

func (l layout) formatLineStart(depth int) hujson.Extra {
	return hujson.Extra(l.newline + strings.Repeat(l.indent, depth))
}

// ensureMember returns the value of name in an object at depth. If there is none, it adds initial.
func (l layout) ensureMember(object *hujson.Object, depth int, name string, initial hujson.ValueTrimmed) *hujson.Value {
	if getMember(object, name) == nil {
		added := hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: l.formatLineStart(depth + 1), Value: hujson.String(name)},
			Value: hujson.Value{Value: initial},
		}
		if l.newline != "" {
			added.Value.BeforeExtra = hujson.Extra(" ")
		}
		if len(object.Members) == 0 {
			object.AfterExtra = l.formatLineStart(depth)
		}
		object.Members = append(object.Members, added)
	}
	return getMember(object, name)
}

// entry is the JSON that install writes for a Handler.
type entry struct {
	Type      string   `json:"type"`
	Command   string   `json:"command"`
	Args      []string `json:"args,omitzero"`
	Async     bool     `json:"async,omitzero"`
	OnFailure string   `json:"onFailure,omitzero"`
}

// appendGroup adds a group with one entry to an event's list, and returns that entry's value.
func (l layout) appendGroup(list *hujson.Array, matcher string, e entry) (*hujson.Value, error) {
	const depth = 3 // in "hooks", in an event, in its list
	group := struct {
		Matcher string  `json:"matcher,omitzero"`
		Hooks   []entry `json:"hooks"`
	}{matcher, []entry{e}}
	var options []json.Options
	if l.newline != "" {
		options = append(options, jsontext.WithIndent(l.indent))
	}
	source, err := json.Marshal(group, options...)
	if err != nil {
		return nil, err
	}
	value, err := hujson.Parse(bytes.ReplaceAll(source, []byte("\n"), l.formatLineStart(depth)))
	if err != nil {
		return nil, err
	}
	if len(list.Elements) == 0 {
		list.AfterExtra = l.formatLineStart(depth - 1)
	}
	value.BeforeExtra = l.formatLineStart(depth)
	list.Elements = append(list.Elements, value)
	return &getElements(getMember(castValue[*hujson.Object](&value), "hooks"))[0], nil
}
