// Package secret recognises credentials. It answers three questions:
//
//   - Does a name or a form field ask for one? IsCredentialName, Field and ToolClassifier use the word lists in data/words.txt.
//   - Does a text contain one? DetectAll and its stricter variants run the detectors in data/detectors.txt.
//   - Does a text repeat a value that was sensitive, or typed, elsewhere? ValueSet detects that, without storing the value.
//
// The first two are heuristics. TestErrorRates in package redact measures how often they are wrong.
package secret
