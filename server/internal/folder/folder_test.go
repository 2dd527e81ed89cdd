package folder

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/portent-cep/portent/server/internal/disk"
	"github.com/portent-cep/portent/server/internal/disk/disktest"
	"github.com/portent-cep/portent/server/internal/journal"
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
	if err == nil || kind != nil && !errors.Is(err, kind) || filepath.ToSlash(err.Error()) != filepath.ToSlash(text) {
		t.Fatalf("got error %v\nwant      %s", err, text)
	}
}

func mustOpen(t *testing.T, files disk.FS, path string) *Folder {
	t.Helper()
	f, err := open(files, path)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func mustCreate(t *testing.T, f *Folder, name string) *Network {
	t.Helper()
	n, err := f.Create(name, entry(1))
	must(t, err)
	return n
}

// entry returns the entry that tests put at a position.
func entry(position uint64) journal.Entry {
	return journal.Entry{Head: fmt.Append(nil, position), Body: make([]byte, 60)}
}

func put(t *testing.T, files disk.FS, path, text string) {
	t.Helper()
	must(t, disk.MakeDir(files, filepath.Dir(path)))
	must(t, disk.Write(files, path, strings.NewReader(text)))
}

// listing gives the live networks' names, a bar, and the retired ones'.
func listing(t *testing.T, f *Folder) string {
	t.Helper()
	live, retired, err := f.Networks()
	must(t, err)
	var names []string
	for _, n := range slices.Concat(live, []*Network{{Name: "|"}}, retired) {
		names = append(names, n.Name)
	}
	return strings.Join(names, " ")
}

func TestSecondServerIsRefusedUntilTheFirstDies(t *testing.T) {
	const variable = "PORTENT_TEST_LOCKED_FOLDER"
	if path := os.Getenv(variable); path != "" {
		fmt.Println(mustOpen(t, disk.OS{}, path).ID)
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
		return
	}
	path := filepath.Join(t.TempDir(), "var", "data")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path)
	_, err := child.StdinPipe()
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	id, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)

	_, err = Open(path)
	wantError(t, err, ErrInUse, "another server is using the data folder "+path+"; stop it, or choose another folder")
	peeked, err := PeekExisting(path)
	must(t, err)
	must(t, peeked.Close())

	must(t, child.Process.Kill())
	_ = child.Wait()
	f := mustOpen(t, disk.OS{}, path)
	if f.ID+"\n" != id || peeked.ID != f.ID {
		t.Errorf("the ID went from %q to %q and %q", id, peeked.ID, f.ID)
	}
	must(t, f.Close())
	mustOpen(t, disk.OS{}, path)
}

func TestFirstComersAgreeOnTheID(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	ids := make([]string, 8)
	var comers errgroup.Group
	for i := range ids {
		comers.Go(func() error {
			f, err := Peek(path)
			if err == nil {
				ids[i] = f.ID
			}
			return err
		})
	}
	must(t, comers.Wait())
	if len(slices.Compact(ids)) != 1 {
		t.Errorf("got the IDs %v", ids)
	}
}

func TestRefusedFoldersStayUntouched(t *testing.T) {
	const advice = " but no portent.json; if it is a data folder, restore that file, and else choose another folder"
	const damaged = "data/portent.json is damaged or is another program's: it lacks a data folder's format and id"
	for _, test := range []struct{ path, text, want string }{
		{"data", "", "data is a file, not a data folder"},
		{"data/store.db", "x", "data holds store.db" + advice},
		{"data/store.db-wal", "x", "data holds store.db-wal" + advice},
		{"data/networks/fraud.json", "x", "data holds networks" + advice},
		{"data/portent.json", "", damaged},
		{"data/portent.json", `{"epn": {}}`, damaged},
		{"data/portent.json", `{"format": 1, "id": "x"}`, damaged},
		{"data/portent.json", `{"format": 2, "id": 7}`,
			"the data needs a newer version of Portent: data/portent.json has format 2, and this version reads up to 1"},
		{"data/unfinished-backup", "", "data is a backup that was not finished; use another"},
	} {
		files := disktest.New(1)
		put(t, files, test.path, test.text)
		before := files.Contents()
		_, err := open(files, "data")
		wantError(t, err, nil, test.want)
		if !maps.Equal(files.Contents(), before) {
			t.Errorf("%s: Open changed the folder", test.path)
		}
	}
	_, err := open(disktest.New(1), "")
	wantError(t, err, nil, "the data folder's path is empty")
	path := t.TempDir()
	_, err = PeekExisting(path)
	wantError(t, err, nil, path+" is not a data folder: it has no portent.json")
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	files := disktest.New(1)
	others := []string{"data/rules.json", "data/notes.tmp", "data/lost+found/x", "data/networks/.DS_Store", "data/networks/a.tmp"}
	for _, path := range others {
		put(t, files, path, "mine")
		f := mustOpen(t, files, "data")
		if got := listing(t, f); got != "|" {
			t.Errorf("got the networks %q", got)
		}
		must(t, f.Close())
	}
	for _, path := range others {
		if files.Contents()[filepath.FromSlash(path)] != "mine" {
			t.Errorf("%s was changed", path)
		}
	}
}

func TestAnyTextIsANameAndAllIsPrivate(t *testing.T) {
	root := filepath.Join(t.TempDir(), "data")
	f := mustOpen(t, disk.OS{}, root)
	names := []string{"", "\x00\xff", " a\n", "../../x", "A", "CON", "a", strings.Repeat("é", 500)}
	for _, name := range names {
		n := mustCreate(t, f, name)
		must(t, n.WriteSnapshot(1, nil, nil))
		if n.Path() != filepath.Join(root, "networks", n.ID) || !isID(n.ID) {
			t.Errorf("%q lies in %s", name, n.Path())
		}
	}
	if got, want := listing(t, f), strings.Join(names, " ")+" |"; got != want {
		t.Errorf("got the networks %q, want %q", got, want)
	}
	must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestLifeOfANetwork(t *testing.T) {
	f := mustOpen(t, disk.OS{}, t.TempDir())
	first := mustCreate(t, f, "a")
	_, err := f.Create("a", entry(1))
	wantError(t, err, ErrExists, `the network already exists: "a"`)
	wantError(t, first.Remove(), nil, `the network "a" is not retired`)
	must(t, errors.Join(first.Retire(), first.Retire()))
	second := mustCreate(t, f, "a")
	if got := listing(t, f); got != "a | a" || first.ID == second.ID {
		t.Errorf("got the networks %q, with the IDs %s and %s", got, first.ID, second.ID)
	}
	must(t, errors.Join(first.Remove(), first.Remove()))
	if left, _ := f.files.List(f.join(networksDir)); !slices.Equal(left, []string{second.ID}) {
		t.Errorf("Remove left %v", left)
	}

	must(t, os.Remove(second.join(nameFile)))
	_, _, err = f.Networks()
	wantError(t, err, nil, second.join(nameFile)+" is missing; it should hold the network's name")
}
