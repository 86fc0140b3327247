package audit

import "testing"

func TestSeqAndEventAgreeWithGJSON(t *testing.T) {
	for _, text := range []string{
		`{"v":1,"seq":12,"time":"2027-01-02T18:22:15.729Z","event":"call"}`,
		`{"v":1,"seq":12,"time":"x","event":"c\u0061ll","event":"result"}`,
		`{"v":1,"seq":12,"time":"x\",\"event\":\"call","event":"result"}`,
		`{"v":1,"seq":1e2,"time":"x","event":"call"}`,
		`{"v":1,"seq":12,"time":"x","event":"ca`,
		`{"event":"call","seq":3}`,
		``,
	} {
		line := Line{Text: text}
		if line.Seq() != line.Get("seq").Int() || string(line.Event()) != line.Field("event") {
			t.Errorf("%s: got seq %d and event %q", text, line.Seq(), line.Event())
		}
	}
}
