package main

import (
	"bytes"
	"fmt"
	"os"

	"elicit-hook/internal/engine"
	"elicit-hook/test/sample"
)

// sendPayload runs the hook on a sample payload: send KIND [NAME=VALUE]... [FLAG]...
func sendPayload() {
	if os.Args[1] == engine.NotificationWorkerCommand { // the hook starts its own program again
		os.Exit(runInScript(os.Stdin, os.Args[1:]))
	}
	payload, flags, err := sample.BuildPayload(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
	os.Exit(runInScript(bytes.NewReader(payload), flags))
}
