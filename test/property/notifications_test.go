package property

import (
	"fmt"
	"os"
	"slices"

	"pgregory.net/rapid"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/store"
)

const processVariable = "CLAUDE_PID"

// scheduleNotification delivers n immediately, queues it or drops it.
func (s *simulation) scheduleNotification(n notification) {
	delivery := drawOneOf(s.T, "history", "prompt", "prompt", "late", "lost")
	switch {
	case delivery == "lost" && s.isLossy:
		s.hasLostNotification = true
	case delivery == "late":
		s.pending = append(s.pending, n)
	default:
		s.deliverNotification(n)
	}
}

// deliverPendingNotification delivers any one of the late notifications.
func (s *simulation) deliverPendingNotification() {
	i := rapid.IntRange(0, len(s.pending)-1).Draw(s.T, "notification")
	s.deliverNotification(s.pending[i])
	s.pending = slices.Delete(s.pending, i, i+1)
}

func (s *simulation) deliverNotification(n notification) {
	message := fmt.Sprintf("Elicitation response for server %q: %s", n.server, n.action)
	s.sendEvent(claudecode.Notification, n.session, fmt.Sprintf(`"notification_type":%q,"message":%q`, claudecode.ElicitationResponseType, message))
}

// restartClient resumes the sessions in a new process. No dialog may be open.
func (s *simulation) restartClient() {
	s.lastID++
	if err := os.Setenv(processVariable, fmt.Sprint(s.lastID)); err != nil {
		s.Fatal(err)
	}
	s.pending = nil
	s.hasLostNotification = false
}

// checkWithdrawals requires that no more requests of a kind are logged as withdrawn than were.
// The target is left out, as the hook cannot see it when several calls are open.
func (s *simulation) checkWithdrawals() {
	getGroupKey := func(seq int64) dialog {
		d := s.dialogsBySeq[seq]
		d.seq = 0
		d.target = ""
		return d
	}
	unloggedCounts := map[dialog]int{}
	for seq := range s.withdrawn {
		unloggedCounts[getGroupKey(seq)]++
	}
	for line, err := range store.Dir(s.hook.StateFlag).Log().ReadBackward() {
		r, decodeErr := line.Decode()
		if err != nil || decodeErr != nil {
			s.Fatal(err, decodeErr)
		}
		if r.Event != audit.EventWithdrawal || r.IsAmbiguous {
			continue
		}
		if unloggedCounts[getGroupKey(r.RequestSeq)] == 0 {
			s.Fatalf("%v was logged as withdrawn, but was not", s.dialogsBySeq[r.RequestSeq])
		}
		unloggedCounts[getGroupKey(r.RequestSeq)]--
		s.counts.withdrawalCount++
	}
}
