package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/disk/disktest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks an error's kind, if one is given, and its whole text.
func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || filepath.ToSlash(err.Error()) != text {
		t.Fatalf("got error %v\nwant      %s", err, text)
	}
}

func mustOpen(t testing.TB, dir string, options Options) *Journal {
	t.Helper()
	j, _, err := Open(dir, options)
	must(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

// group makes entries from texts like "head:body".
func group(texts ...string) []Entry {
	entries := make([]Entry, len(texts))
	for i, text := range texts {
		head, body, _ := strings.Cut(text, ":")
		entries[i] = Entry{Head: []byte(head), Body: []byte(body)}
	}
	return entries
}

// read is the inverse of group, and checks the positions.
func read(j *Journal, from, to uint64) (texts []string, err error) {
	for e, err := range j.Read(from, to) {
		if err != nil {
			return texts, err
		}
		if want := from + uint64(len(texts)); e.Position != want {
			return texts, fmt.Errorf("got position %d, want %d", e.Position, want)
		}
		texts = append(texts, string(e.Head)+":"+string(e.Body))
	}
	return texts, nil
}

func readAll(t testing.TB, j *Journal) []string {
	t.Helper()
	first, last := j.Bounds()
	texts, err := read(j, first, last)
	must(t, err)
	return texts
}

func wantEntries(t *testing.T, j *Journal, want string) {
	t.Helper()
	if got := strings.Join(readAll(t, j), " "); got != want {
		t.Fatalf("the journal holds %q, want %q", got, want)
	}
}

func TestEntriesOutliveClose(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	j := mustOpen(t, dir, Options{SegmentSize: 100})
	if first, last := j.Bounds(); first != 1 || last != 0 {
		t.Fatalf("a new journal has the bounds %d, %d", first, last)
	}
	must(t, j.Append(group("a:1", ":", "c:")))
	must(t, j.Append(nil))
	second := group(":4", "e:5")
	must(t, j.Append(second))
	if second[0].Position != 4 || second[1].Position != 5 {
		t.Errorf("Append set the positions %v", second)
	}
	must(t, j.Close())
	wantError(t, j.Append(second), ErrClosed, "the journal is closed")
	wantError(t, j.Trim(5), ErrClosed, "the journal is closed")

	j = mustOpen(t, dir, Options{AtLeast: 5})
	must(t, j.Append(group("f:6")))
	wantEntries(t, j, "a:1 : c: :4 e:5 f:6")
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	dir := filepath.Join(t.TempDir(), "journal")
	j := mustOpen(t, dir, Options{})
	for path, want := range map[string]os.FileMode{dir: 0o700, j.newest().path: 0o600} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has the mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestReadFindsAnyStretch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	options := Options{Files: disktest.New(1), SegmentSize: 3 * indexStep}
	j := mustOpen(t, "j", options)
	var all []string
	for range 60 {
		var texts []string
		for range 1 + random.IntN(3) {
			texts = append(texts, fmt.Sprint(len(all)+len(texts), ":", strings.Repeat("x", random.IntN(1<<random.IntN(19)))))
		}
		must(t, j.Append(group(texts...)))
		all = append(all, texts...)
	}
	for _, j := range []*Journal{j, mustOpen(t, "j", options)} {
		for from := range all {
			to := min(len(all), from+random.IntN(8))
			got, err := read(j, uint64(from+1), uint64(to))
			must(t, err)
			if strings.Join(got, " ") != strings.Join(all[from:to], " ") {
				t.Fatalf("entries %d to %d differ", from+1, to)
			}
		}
	}
}

func TestReadNeverSkips(t *testing.T) {
	j := mustOpen(t, "j", Options{Files: disktest.New(1)})
	for _, text := range []string{"a:", "b:", "c:"} {
		must(t, j.Append(group(text)))
	}
	must(t, j.Trim(1))
	_, err := read(j, 1, 3)
	wantError(t, err, ErrPruned, "the journal no longer holds the entry: j starts with entry 2, not 1")
	_, err = read(j, 2, 4)
	wantError(t, err, nil, "the journal in j has no entry 4 yet")
	for _, err := range j.Read(2, 4) {
		must(t, err)
		break // The runtime panics if Read goes on.
	}
}

func TestGroupPastTheLimit(t *testing.T) {
	j := mustOpen(t, "j", Options{Files: disktest.New(1)})
	entries, body := make([]Entry, 1024), make([]byte, 1<<20)
	for i := range entries {
		entries[i].Body = body
	}
	wantError(t, j.Append(entries), nil, "a group of 1073750016 bytes is past the journal's limit of 1073741824")
	wantEntries(t, j, "")
}

func TestPruneAndTrim(t *testing.T) {
	files := disktest.New(1)
	j := mustOpen(t, "j", Options{Files: files, SegmentSize: 100})
	for _, texts := range []string{"a:", "b:", "c:", "d: e:", "f:"} { // two frames to a segment
		must(t, j.Append(group(strings.Fields(texts)...)))
	}
	promised := j.SizeAfter(3)
	must(t, j.Prune(3))
	wantEntries(t, j, "c: d: e: f:")
	if j.Size() != promised {
		t.Errorf("Prune left %d bytes, and SizeAfter said %d", j.Size(), promised)
	}
	must(t, j.Trim(4))
	wantEntries(t, j, "d: e: f:")
	must(t, j.Prune(6))
	wantEntries(t, j, "f:")
	must(t, j.Trim(99))
	wantEntries(t, j, "")
	if first, last := mustOpen(t, "j", Options{Files: files, AtLeast: 6}).Bounds(); first != 7 || last != 6 {
		t.Errorf("the emptied journal has the bounds %d, %d", first, last)
	}
}

func TestReadDuringAppendAndTrim(t *testing.T) {
	const total = 1000
	j := mustOpen(t, "j", Options{Files: disktest.New(1), SegmentSize: 400})
	alongside := func(work func(first, last uint64) error) chan error {
		done := make(chan error, 1)
		go func() {
			var err error
			for first, last := j.Bounds(); last < total && err == nil; first, last = j.Bounds() {
				err = work(first, last)
				runtime.Gosched()
			}
			done <- err
		}()
		return done
	}
	trimmed := alongside(func(first, last uint64) error { return j.Trim(first + (last+1-first)/8) })
	checked := alongside(func(first, last uint64) error {
		texts, err := read(j, first, last)
		for i, text := range texts {
			if text != fmt.Sprint(first+uint64(i), ":") {
				return fmt.Errorf("entry %d is %q", first+uint64(i), text)
			}
		}
		if errors.Is(err, ErrPruned) {
			return nil
		}
		return err
	})
	for i := range total {
		must(t, j.Append(group(fmt.Sprint(i+1))))
		if i%16 == 0 {
			runtime.Gosched()
		}
	}
	must(t, errors.Join(<-trimmed, <-checked))
}

// TestFormat1 pins the bytes, which were put together from the package comment by other code.
func TestFormat1(t *testing.T) {
	const stored = "\x50\x4f\x52\x54\x4a\x52\x4e\x4c\x01\x00\x00\x00\x06\x0d\x07\x0e" +
		"\x07\x00\x00\x00\x00\x00\x00\x00\x44\x33\x22\x11\x88\x77\x66\x55\xd3\xd9\xcf\x57" +
		"\x44\x33\x22\x11\x14\x00\x00\x00\x07\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x2a\xef\x07\x31\x86\x2b\xc0\x2c" +
		"\x01\x00\x00\x00\x02\x00\x00\x00\x61\x62\x63\x00\x00\x00\x00\x01\x00\x00\x00\x64"
	files := disktest.New(1)
	must(t, files.Mkdir("j"))
	must(t, disk.Write(files, segmentPath(7), bytes.NewReader([]byte(stored[:segmentHeaderSize]))))
	j := mustOpen(t, "j", Options{Files: files})
	must(t, j.Append(group("a:bc", ":d")))
	if got := files.Contents()[segmentPath(7)]; got != stored {
		t.Errorf("wrote %q\nwant  %q", got, stored)
	}
	wantEntries(t, mustOpen(t, "j", Options{Files: files, AtLeast: 8}), "a:bc :d")
}

func TestSizeFromCountsWhatIsLeftToRead(t *testing.T) {
	const entries, each = 6, indexStep + frameHeaderSize + entryHeaderSize
	j := mustOpen(t, t.TempDir(), Options{SegmentSize: 3 * indexStep})
	for range entries {
		must(t, j.Append([]Entry{{Body: make([]byte, indexStep)}}))
	}
	for position := range int64(entries + 3) {
		if got, want := j.SizeFrom(uint64(position)), max(0, entries+1-max(1, position))*each; got != want {
			t.Errorf("from entry %d: got %d bytes, want %d", position, got, want)
		}
	}
}
