package audit_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/test/samplelog"
)

func TestDecodeAgreesWithEncodingJSON(t *testing.T) {
	compareDecoders := func(line audit.Line) {
		expected := &audit.Record{}
		expectedErr := json.Unmarshal([]byte(line.Text), expected)
		actual, err := line.Decode()
		if !reflect.DeepEqual(actual, expected) || (err == nil) != (expectedErr == nil) {
			t.Fatalf("%s: got %+v and %v, expected %+v and %v", line.Text, actual, err, expected, expectedErr)
		}
	}
	for _, fields := range []string{
		`"form":[{"name":"a","min":0,"max":1.5,"options":[],"default":false},{"default":["x"]}],"candidates":[1,2]`,
		`"content":{"a":null,"b":[1,{"c":"\u00e9\n\ud83d\ude00"}],"d":[]},"tool":null,"unknown":{"seq":7}`,
		`"pruned":{"through":9},"recovered":{"lines":2,"head_lost":true},"content":{}`,
		`"time":7,"form":3,"content":[],"problem":"yes","server":"kept"`,
		`"tools":[{"name":1},{"name":"kept"}]`,
	} {
		compareDecoders(audit.Line{Text: `{"seq":1,` + fields + `}`})
	}
	dir := t.TempDir()
	if err := samplelog.Write(dir, 1000, 1, time.Unix(1.8e9, 0)); err != nil {
		t.Fatal(err)
	}
	if _, err := audit.NewLog(dir).Verify(nil, compareDecoders); err != nil {
		t.Fatal(err)
	}
}
