package rulegen

import "testing"

// The expected hash was computed by release 0.2.0.
func TestQuestionHashIsStable(t *testing.T) {
	const expected = "da9a5c6f7f83c2ba20342edebc05b03d"
	question := Question{
		Repository: "/home/user/app", Server: "db", Message: new("Drop?"), Fields: []string{"scope", "confirm"},
		FieldAttributes: []FieldAttribute{{"confirm", "title", "Drop it"}}, RequiresNoCall: true, Tool: "drop", Arguments: `{"table":"tmp"}`,
	}
	if actual := question.Hash(); actual != expected {
		t.Errorf("expected the hash %s, got %s", expected, actual)
	}
}
