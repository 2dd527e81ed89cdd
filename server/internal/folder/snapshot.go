package folder

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/portent-cep/portent/server/internal/disk"
)

const (
	snapshotFormat = 1
	snapshotMagic  = "PORTSNAP"
	snapshotFiles  = disk.Numbered(".snapshot")
	prefixSize     = 16
	headerSize     = prefixSize + 16
	checksumSize   = 4
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// ErrDamaged marks a snapshot that fails its checksum.
var ErrDamaged = errors.New("the snapshot is damaged")

// Snapshot describes the saved state after one entry of the journal.
type Snapshot struct {
	Position uint64
	Size     int64
	Written  time.Time
}

// Snapshots lists them, oldest first.
func (n *Network) Snapshots() ([]Snapshot, error) {
	positions, err := snapshotFiles.List(n.folder.files, n.join(snapshotsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var snapshots []Snapshot
	for _, position := range positions {
		info, err := n.folder.files.Stat(n.snapshotPath(position))
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was pruned just now.
		}
		if err != nil {
			return nil, err
		}
		snapshots = append(snapshots, Snapshot{position, info.Size(), info.ModTime()})
	}
	return snapshots, nil
}

// WriteSnapshot saves a state, whole or not at all, with a format number and a checksum.
// Calls for the same position must not overlap.
func (n *Network) WriteSnapshot(position uint64, head, body []byte) error {
	header := order.AppendUint32([]byte(snapshotMagic), snapshotFormat)
	header = order.AppendUint32(header, crc32.Checksum(header, castagnoli))
	header = order.AppendUint64(header, position)
	header = order.AppendUint64(header, uint64(len(head)))
	var sum uint32
	for _, part := range [][]byte{header, head, body} {
		sum = crc32.Update(sum, castagnoli, part)
	}
	return disk.Replace(n.folder.files, n.snapshotPath(position),
		bytes.NewReader(header), bytes.NewReader(head), bytes.NewReader(body), bytes.NewReader(order.AppendUint32(nil, sum)))
}

// ReadSnapshot returns what WriteSnapshot saved. The error wraps ErrDamaged if an older snapshot may serve instead.
func (n *Network) ReadSnapshot(position uint64) (head, body []byte, err error) {
	path := n.snapshotPath(position)
	b, err := disk.ReadFile(n.folder.files, path)
	if err != nil {
		return nil, nil, err
	}
	if len(b) < prefixSize || !bytes.HasPrefix(b, []byte(snapshotMagic)) || !endsInChecksum(b[:prefixSize]) {
		return nil, nil, fmt.Errorf("%w: %s does not start as one", ErrDamaged, path)
	}
	if found := order.Uint32(b[len(snapshotMagic):]); found > snapshotFormat {
		return nil, nil, newer(path, uint64(found), snapshotFormat)
	}
	if len(b) < headerSize+checksumSize || !endsInChecksum(b) {
		return nil, nil, fmt.Errorf("%w: %s fails its checksum", ErrDamaged, path)
	}
	content, split := b[headerSize:len(b)-checksumSize], order.Uint64(b[prefixSize+8:])
	if order.Uint64(b[prefixSize:]) != position || split > uint64(len(content)) {
		return nil, nil, fmt.Errorf("%w: %s is not the state after entry %d", ErrDamaged, path, position)
	}
	return content[:split:split], content[split:], nil
}

func endsInChecksum(b []byte) bool {
	end := len(b) - checksumSize
	return crc32.Checksum(b[:end], castagnoli) == order.Uint32(b[end:])
}

func (n *Network) snapshotPath(position uint64) string {
	return filepath.Join(n.join(snapshotsDir), snapshotFiles.Name(position))
}
