package folder

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"

	"github.com/portent-cep/portent/server/internal/disk"
)

// An index file sums up a stretch of the journal, and is named by its last entry. It only saves
// time: a backup leaves it out, and one that is missing, damaged or of another format is passed over.
const (
	indexDir   = "index"
	indexMagic = "PORTIDX1"
	indexFiles = disk.Numbered(".index")
)

// Indexes lists the last entries of the index files, rising.
func (n *Network) Indexes() ([]uint64, error) {
	positions, err := indexFiles.List(n.folder.files, n.join(indexDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return positions, err
}

// WriteIndex saves a file, whole or not at all. Calls must not overlap.
func (n *Network) WriteIndex(last uint64, body []byte) error {
	files, dir := n.folder.files, n.join(indexDir)
	if err := errors.Join(disk.MakeDir(files, dir), disk.Sweep(files, dir, indexFiles.Has)); err != nil {
		return err
	}
	sum := crc32.Update(crc32.Checksum([]byte(indexMagic), castagnoli), castagnoli, body)
	return disk.Replace(files, n.indexPath(last), bytes.NewReader([]byte(indexMagic)), bytes.NewReader(body), bytes.NewReader(order.AppendUint32(nil, sum)))
}

// ReadIndex returns what WriteIndex saved.
func (n *Network) ReadIndex(last uint64) ([]byte, error) {
	b, err := disk.ReadFile(n.folder.files, n.indexPath(last))
	if err != nil {
		return nil, err
	}
	if len(b) < len(indexMagic)+checksumSize || !bytes.HasPrefix(b, []byte(indexMagic)) || !endsInChecksum(b) {
		return nil, fmt.Errorf("%s is damaged, or of another format", n.indexPath(last))
	}
	return b[len(indexMagic) : len(b)-checksumSize], nil
}

// KeepIndexes removes the files that do not end within a stretch of the journal.
func (n *Network) KeepIndexes(first, last uint64) error {
	positions, err := n.Indexes()
	for _, position := range positions {
		if position < first || position > last {
			err = errors.Join(err, n.folder.files.Remove(n.indexPath(position)))
		}
	}
	return err
}

func (n *Network) indexPath(last uint64) string {
	return filepath.Join(n.join(indexDir), indexFiles.Name(last))
}
