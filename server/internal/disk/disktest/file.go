package disktest

import (
	"io"
	"io/fs"
	"slices"
	"time"
)

type file struct {
	fs   *FS
	node *node
	path string
}

func (f *file) ReadAt(b []byte, offset int64) (n int, err error) {
	err = f.fs.step("read", f.path, func() error {
		n = copy(b, f.node.data[min(int(offset), len(f.node.data)):])
		return nil
	})
	if err == nil && n < len(b) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(b []byte, offset int64) (n int, err error) {
	write := func(part []byte) {
		f.node.data = resized(f.node.data, max(len(f.node.data), int(offset)+len(part)))
		n, f.node.modified = copy(f.node.data[offset:], part), f.fs.Now
	}
	err = f.fs.partialStep("write", f.path,
		func() error { write(b); return nil },
		func() { write(b[:f.fs.random.IntN(len(b)+1)]) })
	return n, err
}

func (f *file) Truncate(size int64) error {
	return f.fs.step("truncate", f.path, func() error {
		f.node.data = resized(f.node.data, int(size))
		return nil
	})
}

func (f *file) Sync() error {
	sync := func() { f.node.syncedData = slices.Clone(f.node.data) }
	return f.fs.partialStep("sync", f.path, func() error { sync(); return nil }, func() {
		if f.fs.random.IntN(2) == 0 {
			sync()
		}
	})
}

func (f *file) Stat() (found fs.FileInfo, err error) {
	err = f.fs.step("stat", f.path, func() error { found = f.node.describe(); return nil })
	return found, err
}

func (f *file) Close() error { return nil }

func resized(b []byte, size int) []byte {
	return append(b[:min(len(b), size)], make([]byte, max(0, size-len(b)))...)
}

// info has the parts of fs.FileInfo that users of disk.FS need.
type info struct {
	fs.FileInfo
	size     int64
	modified time.Time
	folder   bool
}

func (n *node) describe() info {
	return info{size: int64(len(n.data)), modified: n.modified, folder: n.names != nil}
}

func (i info) Size() int64        { return i.size }
func (i info) ModTime() time.Time { return i.modified }
func (i info) IsDir() bool        { return i.folder }
