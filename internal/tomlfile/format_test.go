package tomlfile

import (
	"math/rand/v2"
	"testing"
)

func TestStringsRoundTrip(t *testing.T) {
	pieces := []string{
		"C:", ".", "..", `\`, `\\server`, "\n", "\t", "\r", "\b", "\f", "\x1b", "ools", "b", "x64", ".exe", " ", `"`, "?", "--a=", "é",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var message string
		for range 1 + random.IntN(5) {
			message += pieces[random.IntN(len(pieces))]
		}
		source := FormatKey(message) + " = " + FormatValue(message)
		doc, problem := Decode("suggested", []byte(source))
		if problem != nil {
			t.Fatalf("%s: %v", source, problem)
		}
		if doc.Root[message] != message {
			t.Fatalf("%s was read as %q", source, doc.Root)
		}
	}
}

func TestLineBreaksUseShortEscapes(t *testing.T) {
	const expected = `"Q:\nAre you\tsure?"`
	if actual := FormatValue("Q:\nAre you\tsure?"); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}
