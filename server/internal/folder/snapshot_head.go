package folder

import (
	"fmt"

	"github.com/portent-cep/portent/server/internal/disk"
)

// PeekSnapshot returns a snapshot's head without reading its body. The checksum
// covers both, so the head is only a hint until ReadSnapshot has passed it.
func (n *Network) PeekSnapshot(position uint64) ([]byte, error) {
	path := n.snapshotPath(position)
	file, info, err := disk.OpenToRead(n.folder.files, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	room := info.Size() - headerSize - checksumSize
	if room < 0 {
		return nil, fmt.Errorf("%w: %s is cut short", ErrDamaged, path)
	}
	header := make([]byte, headerSize)
	if _, err := file.ReadAt(header, 0); err != nil {
		return nil, err
	}
	size := order.Uint64(header[prefixSize+8:])
	if size > uint64(room) {
		return nil, fmt.Errorf("%w: %s is cut short", ErrDamaged, path)
	}
	head := make([]byte, size)
	_, err = file.ReadAt(head, headerSize)
	return head, err
}
