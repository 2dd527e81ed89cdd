package table

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/portent-cep/portent/internal/wire"
)

func TestTheChangesSinceAnEarlierSetLeadToTheLaterOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	declared := declare("id Integer, v Integer")
	s, follower := NewSet([]*Table{declared}), NewSet([]*Table{declared})
	for round := range 60 {
		change, size := declared.NewChange(), []int{1, 1, 30, 2000}[random.IntN(4)]
		change.Replace = random.IntN(10) == 0
		for range size {
			change.Put = append(change.Put, Row{integer(random.Int64N(5000)), integer(int64(round))})
			change.Remove = append(change.Remove, integer(random.Int64N(5000)))
		}
		earlier := s
		s = s.Follow(change)
		for _, difference := range s.Since(earlier) {
			if size == 1 && !change.Replace && s.All()[0].Len() > 2000 && len(difference.Put) > 1000 {
				t.Errorf("round %d: one row gave a change of %d", round, len(difference.Put))
			}
			follower = follower.Follow(difference)
		}
		var want, got wire.Writer
		s.Save(&want)
		if follower.Save(&got); !bytes.Equal(got.Bytes, want.Bytes) || len(s.Since(s)) > 0 {
			t.Fatalf("round %d: the follower has %d rows, and the table %d", round, follower.All()[0].Len(), s.All()[0].Len())
		}
	}
}
