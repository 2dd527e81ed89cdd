package journal

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/portent-cep/portent/server/internal/disk"
)

// Open opens or creates the journal in a folder. It cuts a torn tail, and says how many bytes that was.
// It reads and checks every segment.
func Open(dir string, options Options) (j *Journal, cut int64, err error) {
	j = &Journal{
		files:       cmp.Or[disk.FS](options.Files, disk.OS{}),
		dir:         dir,
		segmentSize: cmp.Or(options.SegmentSize, 64<<20),
		out:         bufio.NewWriterSize(nil, bufferSize),
	}
	torn, err := j.survey()
	if err != nil {
		return nil, 0, err
	}
	if err := j.reaches(options.AtLeast); err != nil {
		return nil, 0, err
	}
	if options.KeepCut != "" && torn.bytes > 0 {
		// A full disk is a likely cause of the tear, and must not stop the start.
		_ = j.keep(torn, options.KeepCut)
	}
	if err := j.resume(torn); err != nil {
		return nil, 0, err
	}
	return j, torn.bytes, nil
}

// tear is what a crash left after the last good frame.
type tear struct {
	bytes    int64
	halfMade string // the path of a last segment that has no good header
}

// keep copies the bytes of a tear to a file.
func (j *Journal) keep(torn tear, to string) error {
	from := torn.halfMade
	if from == "" {
		from = j.newest().path
	}
	file, info, err := disk.OpenToRead(j.files, from)
	if err != nil {
		return err
	}
	defer file.Close()
	return disk.Replace(j.files, to, io.NewSectionReader(file, info.Size()-torn.bytes, torn.bytes))
}

// survey finds the segments, and changes nothing.
func (j *Journal) survey() (tear, error) {
	numbers, err := extension.List(j.files, j.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tear{}, err
	}
	var c scanner
	var torn tear
	next := uint64(1)
	for i, number := range numbers {
		path, last := filepath.Join(j.dir, extension.Name(number)), i == len(numbers)-1
		s, size, err := c.check(j.files, path, last)
		if errors.Is(err, ErrDamaged) && last && size <= segmentHeaderSize && number == next {
			return tear{size, path}, nil
		}
		switch {
		case err != nil:
			return tear{}, err
		case i > 0 && s.first > next:
			return tear{}, s.damage(0, "entries %d to %d, which come before this segment, are missing", next, s.first-1)
		case s.first < max(number, next) || i > 0 && s.first != number:
			return tear{}, s.damage(0, "the segment starts with entry %d, and does not belong here", s.first)
		}
		j.segments = append(j.segments, s)
		next, torn.bytes = s.next, size-s.size
	}
	return torn, nil
}

func (j *Journal) reaches(position uint64) error {
	if len(j.segments) == 0 {
		if position > 0 {
			return fmt.Errorf("%w: %s holds no entries, but entry %d was acknowledged", ErrDamaged, j.dir, position)
		}
	} else if s := j.newest(); s.next <= position {
		return s.damage(s.size, "the last good entry is %d, but entry %d was acknowledged", s.next-1, position)
	}
	return nil
}

// resume cuts the tear and makes the journal ready for Append.
func (j *Journal) resume(torn tear) error {
	if err := disk.MakeDir(j.files, j.dir); err != nil {
		return err
	}
	if err := disk.Sweep(j.files, j.dir, extension.Has); err != nil {
		return err
	}
	if len(j.segments) == 0 {
		// An earlier Open may have made the folder and died.
		if err := j.files.SyncDir(filepath.Dir(filepath.Clean(j.dir))); err != nil {
			return err
		}
		return j.begin(1)
	}
	if torn.halfMade != "" {
		if err := j.files.Remove(torn.halfMade); err != nil {
			return err
		}
	}
	s := j.newest()
	file, err := j.files.Open(s.path, os.O_RDWR)
	if err != nil {
		return err
	}
	if torn.bytes > 0 {
		err = file.Truncate(s.size)
	}
	if err == nil {
		// After a kill the last frame may be whole, yet only in the system's cache.
		err = j.syncWithName(file)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	j.active = file
	return nil
}
