package bridge

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/server/internal/store"
)

const emptiedFiles = "consumer's file"

// write appends lines and syncs them. It opens the file each time, so that the file can be moved away.
func (d *delivery) write(messages []adapter.Message) (err error) {
	file, err := d.bridge.reach.open(d.Path, d.trusted(), os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var lines []byte
	if endsInsideLine(file) {
		lines = append(lines, '\n')
	}
	for _, m := range messages {
		lines = append(append(lines, m.Body...), '\n')
	}
	if _, err := file.Write(lines); err != nil {
		return err
	}
	return file.Sync()
}

// endsInsideLine finds what a crash or a full disk has cut short, which must not spoil the next line.
func endsInsideLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	last, _ := readAt(file, info.Size()-1, 1)
	return len(last) == 1 && last[0] != '\n'
}

// prepareFile creates the file. It empties it too, as Proton does at each start, unless this server has had it before.
func (d *delivery) prepareFile() error {
	d.bridge.emptying.Lock()
	defer d.bridge.emptying.Unlock()
	path, flags := realPath(d.Path), os.O_WRONLY|os.O_CREATE
	_, err := d.documents.Document(d.stop, emptiedFiles, path)
	isNew := errors.Is(err, store.ErrNotFound)
	if isNew {
		flags |= os.O_TRUNC
	} else if err != nil {
		return fmt.Errorf("cannot ask the store about its file: %w", err)
	}
	file, err := d.bridge.reach.open(d.Path, d.trusted(), flags)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || !isNew {
		return err
	}
	act := store.Act{Time: time.Now(), Actor: d.source(), Action: "empty file", Network: d.network.Name(), Detail: path}
	return d.documents.PutDocument(d.writes, emptiedFiles, path, []byte("1"), act)
}
