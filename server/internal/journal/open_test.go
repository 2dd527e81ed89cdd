package journal

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/disk/disktest"
)

// The sample has the segments 1, 3 and 5, each with two frames of one entry.
const (
	sampleFrame = frameHeaderSize + entryHeaderSize + 2
	secondFrame = segmentHeaderSize + sampleFrame
	sampleEnd   = secondFrame + sampleFrame
)

type contents = map[string]string

func segmentPath(number uint64) string { return filepath.Join("j", extension.Name(number)) }

func sample(t testing.TB) contents {
	files := disktest.New(1)
	j := mustOpen(t, "j", Options{Files: files, SegmentSize: sampleEnd})
	for _, text := range strings.Fields("a:1 b:2 c:3 d:4 e:5 f:6") {
		must(t, j.Append(group(text)))
	}
	return files.Contents()
}

func load(t testing.TB, c contents) *disktest.FS {
	files := disktest.New(1)
	must(t, files.Mkdir("j"))
	for path, data := range c {
		must(t, disk.Write(files, path, strings.NewReader(data)))
	}
	return files
}

func with(c contents, number uint64, data string) contents {
	c = maps.Clone(c)
	c[segmentPath(number)] = data
	return c
}

func without(c contents, numbers ...uint64) contents {
	c = maps.Clone(c)
	for _, number := range numbers {
		delete(c, segmentPath(number))
	}
	return c
}

func flip(data string, at int) string { return data[:at] + string([]byte{^data[at]}) + data[at+1:] }

func zero(data string, from, to int) string {
	return data[:from] + strings.Repeat("\x00", to-from) + data[to:]
}

// wantCut checks what Open cuts and keeps, and that the journal is sound afterwards.
func wantCut(t *testing.T, c contents, bytes int, kept string) {
	t.Helper()
	options := Options{Files: load(t, c), AtLeast: uint64(len(strings.Fields(kept)))}
	j, cut, err := Open("j", options)
	must(t, err)
	if cut != int64(bytes) {
		t.Fatalf("cut %d bytes, want %d", cut, bytes)
	}
	must(t, j.Append(group("z:")))
	j, cut, err = Open("j", options)
	if err != nil || cut != 0 {
		t.Fatalf("the second Open cut %d bytes, with the error %v", cut, err)
	}
	wantEntries(t, j, strings.TrimSpace(kept+" z:"))
}

// refusal returns Open's error, and checks that nothing was changed.
func refusal(t *testing.T, c contents, atLeast uint64) error {
	t.Helper()
	files := load(t, c)
	_, _, err := Open("j", Options{Files: files, AtLeast: atLeast})
	if !maps.Equal(files.Contents(), c) {
		t.Fatalf("Open changed the files, and gave the error %v", err)
	}
	return err
}

func TestTornLastFrameIsCut(t *testing.T) {
	c := sample(t)
	last := c[segmentPath(5)]
	const kept = "a:1 b:2 c:3 d:4 e:5"
	for at := secondFrame; at < sampleEnd; at++ {
		wantCut(t, with(c, 5, last[:at]), at-secondFrame, kept)
		wantCut(t, with(c, 5, flip(last, at)), sampleFrame, kept)
		wantCut(t, with(c, 5, zero(last, at, sampleEnd)), sampleFrame, kept)
	}
	wantCut(t, with(c, 5, zero(last, secondFrame, secondFrame+frameHeaderSize)), sampleFrame, kept)
	wantCut(t, with(c, 5, last+strings.Repeat("\x00", 4096)), 4096, kept+" f:6")
}

func TestHalfMadeSegmentIsCut(t *testing.T) {
	c := sample(t)
	header := c[segmentPath(5)][:segmentHeaderSize]
	for at := range segmentHeaderSize {
		wantCut(t, with(c, 5, header[:at]), at, "a:1 b:2 c:3 d:4")
		wantCut(t, with(c, 5, flip(header, at)), segmentHeaderSize, "a:1 b:2 c:3 d:4")
		wantCut(t, with(contents{}, 1, header[:at]), at, "")
	}
}

func TestFramesInABodyAreNotFrames(t *testing.T) {
	other := sample(t)
	for _, body := range []string{other[segmentPath(1)], other[segmentPath(5)]} {
		files := disktest.New(1)
		must(t, mustOpen(t, "j", Options{Files: files}).Append(group(":"+body)))
		data := files.Contents()[segmentPath(1)]
		wantCut(t, with(contents{}, 1, flip(data, segmentHeaderSize)), len(data)-segmentHeaderSize, "")
	}
}

func TestEveryOtherBadByteIsDamage(t *testing.T) {
	c := sample(t)
	for number, end := range map[uint64]int{1: sampleEnd, 3: sampleEnd, 5: secondFrame} {
		for at := range end {
			starts := []int{0, prefixSize, segmentHeaderSize, secondFrame}
			start := slices.Max(slices.DeleteFunc(starts, func(start int) bool { return start > at }))
			err := refusal(t, with(c, number, flip(c[segmentPath(number)], at)), 0)
			where := fmt.Sprintf("%s, offset %d:", segmentPath(number), start)
			if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), where) {
				t.Fatalf("byte %d: got %v, want damage at %s", at, err, where)
			}
		}
	}
}

func TestLaterFrameIsFoundAcrossBuffers(t *testing.T) {
	for size := bufferSize - 70; size < bufferSize-30; size++ {
		files := disktest.New(1)
		j := mustOpen(t, "j", Options{Files: files})
		must(t, j.Append([]Entry{{Body: make([]byte, size)}}))
		must(t, j.Append(group("b:")))
		data := flip(files.Contents()[segmentPath(1)], segmentHeaderSize)
		if err := refusal(t, with(contents{}, 1, data), 0); !errors.Is(err, ErrDamaged) {
			t.Fatalf("with a body of %d bytes: got %v", size, err)
		}
	}
}

func TestDamageMessages(t *testing.T) {
	c := sample(t)
	middle, last := c[segmentPath(3)], c[segmentPath(5)]
	const three, five = "j/00000000000000000003.journal, offset ", "j/00000000000000000005.journal, offset "
	for _, test := range []struct {
		files   contents
		atLeast uint64
		want    string
	}{
		{with(c, 5, flip(last, secondFrame-1)), 0, five + "36: the frame of entry 5 fails its checksum"},
		{with(c, 5, flip(last, 40)[:sampleEnd-1]), 0, five + "36: the frame of entry 5 has a bad header"},
		{with(c, 5, last[:36]+last[secondFrame:]), 0, five + "36: the frame of entry 5 starts with entry 6 instead"},
		{with(c, 3, middle[:sampleEnd-1]), 0, three + "74: the frame of entry 4 is cut short"},
		{with(c, 3, ""), 0, three + "0: this is not the start of a segment"},
		{with(c, 3, flip(middle, 20)), 0, three + "16: the segment's header fails its checksum"},
		{with(c, 3, middle[:secondFrame]), 0, five + "0: entries 4 to 4, which come before this segment, are missing"},
		{without(c, 3), 0, five + "0: entries 3 to 4, which come before this segment, are missing"},
		{without(with(c, 5, ""), 3), 0, five + "0: this is not the start of a segment"},
		{with(contents{}, 5, ""), 0, five + "0: this is not the start of a segment"},
		{with(c, 5, middle), 0, five + "0: the segment starts with entry 3, and does not belong here"},
		{without(c, 5), 5, three + "112: the last good entry is 4, but entry 5 was acknowledged"},
		{with(c, 5, last[:3]), 5, three + "112: the last good entry is 4, but entry 5 was acknowledged"},
		{with(c, 5, last[:sampleEnd-1]), 6, five + "74: the last good entry is 5, but entry 6 was acknowledged"},
		{contents{}, 1, "j holds no entries, but entry 1 was acknowledged"},
	} {
		wantError(t, refusal(t, test.files, test.atLeast), ErrDamaged, "the journal is damaged: "+test.want)
	}
}

func TestNewerFormat(t *testing.T) {
	prefix := order.AppendUint32([]byte(magic), format+1)
	prefix = order.AppendUint32(prefix, crc32.Checksum(prefix, castagnoli))
	wantError(t, refusal(t, with(sample(t), 7, string(prefix)), 0), ErrNewer,
		"the journal needs a newer version of Portent: j/00000000000000000007.journal has format 2, and this version reads up to 1")
}

func TestOnlyOurLeftoversAreRemoved(t *testing.T) {
	want := sample(t)
	for _, name := range []string{".DS_Store", "notes.tmp", "7.journal", extension.Name(5) + ".bak"} {
		want[filepath.Join("j", name)] = "x"
	}
	c := maps.Clone(want)
	c[segmentPath(1)+disk.Temporary] = "x"
	files := load(t, c)
	wantEntries(t, mustOpen(t, "j", Options{Files: files}), "a:1 b:2 c:3 d:4 e:5 f:6")
	if got := files.Contents(); !maps.Equal(got, want) {
		t.Errorf("Open left %v", slices.Sorted(maps.Keys(got)))
	}
}

func TestReadNoticesDamageAfterOpen(t *testing.T) {
	c := sample(t)
	files := load(t, c)
	j := mustOpen(t, "j", Options{Files: files})
	must(t, disk.Write(files, segmentPath(3), strings.NewReader(flip(c[segmentPath(3)], sampleEnd-1))))
	_, err := read(j, 1, 6)
	wantError(t, err, ErrDamaged,
		"the journal is damaged: j/00000000000000000003.journal, offset 74: the frame of entry 4 fails its checksum")
}

// FuzzOpen splices bytes into a segment. It can also give a frame good checksums, to reach the code behind them.
func FuzzOpen(f *testing.F) {
	c := sample(f)
	f.Add(uint8(2), uint8(secondFrame), uint8(3), []byte("abc"), uint32(0))
	f.Add(uint8(0), uint8(0), uint8(255), []byte(c[segmentPath(3)]), uint32(0))
	f.Add(uint8(2), uint8(sampleEnd), uint8(0), []byte("\x01\x00\x00\x00\xff\xff\xff\xffa"), uint32(1))
	f.Add(uint8(2), uint8(sampleEnd), uint8(0), []byte("\x01\x00\x00\x00\x00\x00\x00\x00a"), uint32(1))
	f.Fuzz(func(t *testing.T, which, at, drop uint8, insert []byte, count uint32) {
		number := uint64(which%3*2 + 1)
		data := c[segmentPath(number)]
		if count > 0 {
			s, err := parseSegment("", []byte(data))
			must(t, err)
			header := order.AppendUint32(order.AppendUint32(nil, s.marker), uint32(len(insert)))
			header = order.AppendUint32(order.AppendUint64(header, number+2), count)
			header = order.AppendUint32(header, crc32.Update(s.salt, castagnoli, insert))
			insert = append(order.AppendUint32(header, crc32.Update(s.salt, castagnoli, header)), insert...)
		}
		spliced := with(c, number, data[:min(int(at), sampleEnd)]+string(insert)+data[min(int(at)+int(drop), sampleEnd):])
		files := load(t, spliced)
		j, _, err := Open("j", Options{Files: files})
		if err != nil {
			if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) || !maps.Equal(files.Contents(), spliced) {
				t.Fatalf("Open changed the files, or gave an odd error: %v", err)
			}
			return
		}
		must(t, j.Append(group("z:")))
		got := readAll(t, mustOpen(t, "j", Options{Files: files}))
		kept := min(len(got)-1, 6)
		if kept < 4 || !slices.Equal(got[:kept], strings.Fields("a:1 b:2 c:3 d:4 e:5 f:6")[:kept]) || got[len(got)-1] != "z:" {
			t.Fatalf("the journal holds %q", got)
		}
	})
}
