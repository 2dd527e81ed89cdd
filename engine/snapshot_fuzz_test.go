package engine_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

func FuzzRestore(f *testing.F) {
	s := openStored(f, 1)
	r := startNetwork(f, s.network, engine.Options{})
	f.Add(unsealed(r.Snapshot()))
	for _, text := range s.before {
		r.send(text)
		f.Add(unsealed(r.Snapshot()))
	}
	after := r.parse(s.after...)
	f.Fuzz(func(t *testing.T, body []byte) { restoreAndRun(t, s.network, body, after) })
}

func TestASnapshotWithAnyByteRaisedIsRefusedOrRuns(t *testing.T) {
	if underRaceDetector() {
		t.Skip("slow, and on one goroutine")
	}
	s := openStored(t, 1)
	after, accepted := (&rig{t: t, network: s.network}).parse(s.after...), 0
	for i := range unsealed(s.snapshot) {
		body := bytes.Clone(unsealed(s.snapshot))
		if body[i]++; restoreAndRun(t, s.network, body, after) {
			accepted++
		}
	}
	if accepted == 0 {
		t.Error("no changed snapshot got past Restore")
	}
}

func unsealed(snapshot []byte) []byte { return snapshot[len(snapshotMagic) : len(snapshot)-crc32.Size] }

func sealed(body []byte) []byte {
	snapshot := append([]byte(snapshotMagic), body...)
	return binary.LittleEndian.AppendUint32(snapshot, crc32.Checksum(snapshot, crc32.MakeTable(crc32.Castagnoli)))
}

// restoreAndRun gives a body a true checksum, so that only Restore's other checks
// stand before it. What they accept must run without a crash.
func restoreAndRun(t failer, network *epn.Network, body []byte, events []*epn.Event) (accepted bool) {
	restored, err := engine.Restore(network, sealed(body), engine.Options{Shards: 2})
	if err != nil {
		return false
	}
	restored.Stats()
	restored.Snapshot()

	// A true snapshot, too, may lie any number of panes before the events.
	enough, derived := errors.New("enough"), 0
	emit := func(portion []*epn.Event) error {
		if derived += len(portion); derived > 1000 {
			return enough
		}
		return nil
	}
	batch, _ := lend(events)
	if _, err = restored.Apply(batch, emit); err == nil {
		deadline, _ := restored.LastDeadline()
		err = restored.AdvanceTo(deadline.Add(time.Second), emit)
	}
	if err != nil && !errors.Is(err, enough) {
		t.Fatalf("%s\nafter restoring %x", err, body)
	}
	restored.Snapshot()
	return true
}
