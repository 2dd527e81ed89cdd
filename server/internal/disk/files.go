package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Temporary ends the name of a file or folder that is not yet, or no longer, in use.
const Temporary = ".tmp"

// MakeDir durably makes a folder and those above it, unless it is there.
func MakeDir(files FS, path string) error {
	_, err := files.Stat(path)
	parent := filepath.Dir(filepath.Clean(path))
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MakeDir(files, parent); err != nil {
		return err
	}
	if err := files.Mkdir(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return files.SyncDir(parent)
}

// ReadFile returns all of a file that nobody is writing.
func ReadFile(files FS, path string) ([]byte, error) {
	f, info, err := OpenToRead(files, path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(io.NewSectionReader(f, 0, info.Size()), data)
	return data, err
}

// OpenToRead opens a file and describes it.
func OpenToRead(files FS, path string) (File, fs.FileInfo, error) {
	f, err := files.Open(path, os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// Write makes a file of the parts and syncs it, but not its folder. After an error it removes the file.
func Write(files FS, path string, parts ...io.Reader) error {
	f, err := files.Open(path, Fresh)
	if err != nil {
		return err
	}
	if _, err = io.Copy(io.NewOffsetWriter(f, 0), io.MultiReader(parts...)); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = files.Remove(path) // It only frees the room.
	}
	return err
}

// Replace durably puts a file in place, whole or not at all.
func Replace(files FS, path string, parts ...io.Reader) error {
	if err := Write(files, path+Temporary, parts...); err != nil {
		return err
	}
	if err := files.Rename(path+Temporary, path); err != nil {
		_ = files.Remove(path + Temporary) // Sweep gets it otherwise.
		return err
	}
	return files.SyncDir(filepath.Dir(path))
}

// Copy writes a new file with the time of another, and the bytes that it has at the start.
func Copy(files FS, from, to string) error {
	f, info, err := OpenToRead(files, from)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := Write(files, to, io.NewSectionReader(f, 0, info.Size())); err != nil {
		return err
	}
	return files.SetTime(to, info.ModTime())
}

// Sweep removes from a folder what is temporary, if ours accepts the rest of its name.
func Sweep(files FS, dir string, ours func(name string) bool) error {
	names, err := files.List(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if stem, ok := strings.CutSuffix(name, Temporary); ok && ours(stem) {
			if err := files.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
