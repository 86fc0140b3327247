// Package fuzz has a fuzz target for each kind of input that the hook does not control.
// Plain go test runs their seeds and the inputs kept in testdata. To search for more:
//
//	go test ./test/fuzz -run '^$' -fuzz FuzzPayload -fuzztime 10m
//
// The others are FuzzRules, FuzzForm, FuzzLog and FuzzSettings.
package fuzz
