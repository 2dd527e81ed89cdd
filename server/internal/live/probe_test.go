package live

import (
	"testing"
	"time"
)

func TestAFailedJournalIsSeenToRecoverWithoutARequest(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SegmentSize = 1
		r.start(eventClock, nthA(2))
		r.post("A@1 a")
		free := r.blockJournal()
		_, err := r.try("", "A@2 a")
		is(t, err, ErrNotWritten)
		pass(time.Minute)
		equal(t, "failing", r.main().Status().JournalError != nil, true)

		free()
		pass(probeAfter)
		status := r.main().Status()
		must(t, status.JournalError)
		equal(t, "clock", status.Clock.UnixMilli(), second(1).UnixMilli())
		pass(time.Minute)
		equal(t, "entries once it works", r.main().Status().Position, status.Position)
		r.crash()
		r.open()
		r.post("A@3 a")
		r.expect("3 2 of a")
	})
}
