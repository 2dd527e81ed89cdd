package folder

import (
	"errors"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/portent-cep/portent/server/internal/disk/disktest"
)

// format1 is a snapshot at position 7, put together from the package comment by other code.
const format1 = "\x50\x4f\x52\x54\x53\x4e\x41\x50\x01\x00\x00\x00\x2b\x8f\xaf\xba" +
	"\x07\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x61\x62\x63\x64\x65\x6b\x1e\x00\xde"

func TestSnapshotFormat1(t *testing.T) {
	files := disktest.New(1)
	files.Now = time.Unix(1e9, 0)
	n := mustCreate(t, mustOpen(t, files, "data"), "a")
	must(t, n.WriteSnapshot(10, nil, nil))
	must(t, n.WriteSnapshot(7, []byte("ab"), []byte("cde")))
	if got := files.Contents()[n.snapshotPath(7)]; got != format1 {
		t.Errorf("wrote %q\nwant  %q", got, format1)
	}
	if head, body, err := n.ReadSnapshot(7); string(head) != "ab" || string(body) != "cde" {
		t.Errorf("read %q, %q, %v", head, body, err)
	}
	if got, err := n.Snapshots(); !slices.Equal(got, []Snapshot{{7, 41, files.Now}, {10, 36, files.Now}}) {
		t.Errorf("listed %v, %v", got, err)
	}
}

func TestBadSnapshots(t *testing.T) {
	files := disktest.New(1)
	n := mustCreate(t, mustOpen(t, files, "data"), "a")
	read := func(position uint64, data string) error {
		put(t, files, n.snapshotPath(position), data)
		_, _, err := n.ReadSnapshot(position)
		return err
	}
	for at := range len(format1) {
		flipped := []byte(format1)
		flipped[at] ^= 2
		for _, data := range []string{format1[:at], string(flipped)} {
			if err := read(7, data); !errors.Is(err, ErrDamaged) {
				t.Errorf("%q: got %v", data, err)
			}
		}
	}
	const damaged = "the snapshot is damaged: "
	wantError(t, read(7, ""), ErrDamaged, damaged+n.snapshotPath(7)+" does not start as one")
	wantError(t, read(7, format1+"x"), ErrDamaged, damaged+n.snapshotPath(7)+" fails its checksum")
	wantError(t, read(8, format1), ErrDamaged, damaged+n.snapshotPath(8)+" is not the state after entry 8")

	prefix := order.AppendUint32([]byte(snapshotMagic), 2)
	wantError(t, read(7, string(order.AppendUint32(prefix, crc32.Checksum(prefix, castagnoli)))), ErrNewer,
		"the data needs a newer version of Portent: "+n.snapshotPath(7)+" has format 2, and this version reads up to 1")
}
