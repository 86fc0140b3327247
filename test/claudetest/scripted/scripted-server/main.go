// Scripted-server runs a scripted MCP server on its standard streams.
//
//	scripted-server SCRIPT.json REPLIES.jsonl
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"elicit-hook/test/claudetest/scripted"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "scripted-server:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: scripted-server SCRIPT.json REPLIES.jsonl")
	}
	encoded, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	var script scripted.Script
	if err := json.Unmarshal(encoded, &script); err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	replies, err := os.OpenFile(args[1], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(scripted.Serve(script, os.Stdin, os.Stdout, replies), replies.Close())
}
