package engine_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

const snapshotMagic = "Portent state\n"

// halfway returns a rig whose rules each have a match half made, and that holds an event.
func halfway(t *testing.T) (*rig, sketch) {
	s := sketch{rules: list(noB, aThenB), temporals: afterA("Ignore", 10), time: `"lateness": 2`}
	r := start(t, s, engine.Options{Shards: 4})
	r.send("A@1 k=a", "A@2 k=b", "B@5 k=b")
	r.expect()
	return r, s
}

func TestEveryDamagedByteOfASnapshotIsNoticed(t *testing.T) {
	r, _ := halfway(t)
	snapshot := r.Snapshot()
	for i := len(snapshotMagic) + 1; i < len(snapshot); i++ {
		for bit := range 8 {
			damaged := bytes.Clone(snapshot)
			damaged[i] ^= 1 << bit
			_, err := engine.Restore(r.network, damaged, engine.Options{})
			fails(t, err, "the saved state is damaged")
		}
	}
}

func TestASnapshotOfTheWrongLengthIsRefused(t *testing.T) {
	r, _ := halfway(t)
	snapshot := r.Snapshot()
	for length := range snapshot {
		want := "the saved state is damaged"
		if length < len(snapshotMagic) {
			want = "this is not a snapshot of Portent's"
		}
		_, err := engine.Restore(r.network, snapshot[:length], engine.Options{})
		fails(t, err, want)
	}
	_, err := engine.Restore(r.network, append(snapshot, '\n'), engine.Options{})
	fails(t, err, "the saved state is damaged")
}

func TestASnapshotOfANewerFormatIsRefused(t *testing.T) {
	r, _ := halfway(t)
	snapshot := r.Snapshot()
	snapshot[len(snapshotMagic)] = 2
	_, err := engine.Restore(r.network, snapshot, engine.Options{})
	fails(t, err, "the snapshot has format 2, and this Portent reads up to 1; use a newer one")
}

func TestASnapshotIsRefusedByOtherRules(t *testing.T) {
	r, same := halfway(t)
	with := func(rules ...string) []byte {
		return sketch{rules: list(rules...), temporals: same.temporals, time: same.time}.source()
	}
	edited := func(from, to string) []byte { return bytes.ReplaceAll(same.source(), []byte(from), []byte(to)) }
	for name, c := range map[string]struct {
		source []byte
		want   string
	}{
		"missing rule":    {with(noB), "the snapshot has a rule AThenB, and the network has not"},
		"added rule":      {with(noB, echoA, aThenB), "the network has a rule Echo, and the snapshot has not"},
		"changed kind":    {edited(`"Sequence"`, `"All"`), "rule AThenB has changed since the snapshot"},
		"changed window":  {edited(`"relativeTime": 10`, `"relativeTime": 11`), "rule NoB has changed since the snapshot"},
		"changed key":     {edited(`"B.k"`, `"B.x"`), "rule NoB has changed since the snapshot"},
		"changed type":    {edited(`"type": "String"`, `"type": "String", "defaultValue": "'none'"`), "rule NoB has changed since the snapshot"},
		"held event lost": {edited(`"String"`, `"Integer"`), "the snapshot holds a waiting event that does not fit the network's event types"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := engine.Restore(load(t, c.source), r.Snapshot(), engine.Options{})
			fails(t, err, c.want)
		})
	}
}

func TestASnapshotOutlastsEditsThatChangeNoMeaning(t *testing.T) {
	r, same := halfway(t)
	for name, source := range map[string][]byte{
		"none":            same.source(),
		"reordered rules": sketch{rules: list(aThenB, noB), temporals: same.temporals, time: same.time}.source(),
		"spacing and loose typing": []byte(strings.NewReplacer(`"relativeTime": 10`, `"relativeTime":"10"`,
			`"A.k"`, `" A.k "`, `"epaType"`, `"description": "new", "epaType"`).Replace(string(same.source()))),
	} {
		t.Run(name, func(t *testing.T) {
			restored := restore(t, load(t, source), r.Snapshot(), engine.Options{Shards: 3})
			restored.advance(20)
			restored.expect("Out@5 k=b", "Out@11 k=a")
		})
	}
}

func TestHeldEventsAndTheWatermarkSurviveASnapshot(t *testing.T) {
	r := start(t, sketch{rules: echoA, time: `"lateness": 10`}, engine.Options{})
	r.send("A@20 x=4", "A@15 x=1", "A@15 x=2", "A@12 x=0")
	r = restore(t, r.network, r.Snapshot(), engine.Options{})
	equal(t, "held", r.Stats().Held, 4)
	equal(t, "late", r.send("A@15 x=3", "A@9 x=9"), []int{1})
	must(t, r.Flush(r.emit))
	r.expect("Out@10 x=9.0 id=10", "Out@12 x=0.0 id=12", "Out@15 x=1.0 id=15", "Out@15 x=2.0 id=15", "Out@15 x=3.0 id=15", "Out@20 x=4.0 id=20")
}

func TestLowerLimitsLoseNothingThatASnapshotHolds(t *testing.T) {
	r := start(t, sketch{rules: list(aAndB("", `"instanceSelectionPolicy": "Every",`), noB), temporals: afterA("Add", 10)}, engine.Options{})
	r.send("A@1 k=a x=1", "A@2 k=a x=2")
	r = restore(t, r.network, r.Snapshot(), engine.Options{Limits: engine.Limits{WaitingEvents: 1, WindowsPerKey: 1}})
	r.send("B@20 k=a x=3")
	r.expect("Out@11 k=a", "Out@12 k=a", "Out@20 x=1.0 id=3", "Out@20 x=2.0 id=3")
}

// stored is a snapshot that an earlier version made, with what came before and after it.
type stored struct {
	network             *epn.Network
	snapshot            []byte
	before, after, want []string
}

func openStored(t failer, format int) stored {
	files := openArchive(t, fmt.Sprintf("testdata/snapshots/format-%d.txtar", format))
	lines := func(name string) []string {
		return strings.Split(strings.TrimSpace(string(readFile(t, files, name))), "\n")
	}
	snapshot, err := hex.DecodeString(strings.Join(lines("snapshot"), ""))
	must(t, err)
	return stored{load(t, readFile(t, files, "rules.json")), snapshot, lines("before"), lines("after"), lines("expected")}
}

// Users keep snapshots across upgrades. A change that fails this test needs a new
// format number, and a reader for the old one.
func TestAStoredSnapshotOfFormat1StillRestores(t *testing.T) {
	s := openStored(t, 1)
	unbroken := startNetwork(t, s.network, engine.Options{})
	unbroken.send(s.before...)
	unbroken.take()
	today := unbroken.Snapshot()
	restored, err := engine.Restore(s.network, s.snapshot, engine.Options{Shards: 3})
	if err != nil {
		t.Fatalf("%v; today's snapshot is\n%x", err, today)
	}
	for _, r := range []*rig{unbroken, {Engine: restored, t: t, network: s.network}} {
		r.send(s.after...)
		equal(t, "derived events", r.takeWithIDs(), s.want)
	}
}
