//go:build unix

package durability

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// working returns a server that has taken some batches.
func working(t *testing.T, s site, flags ...string) (*process.Server, *sender) {
	t.Helper()
	server, till := s.start(t, flags...), newSender("fraud", 1)
	saveFraud(t, server.Client, "fraud", eventClock)
	till.sendUpTo(t, server.Client, 10)
	return server, till
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(text), 0o600))
}

// contents has the files of the networks.
func (s site) contents(t *testing.T) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(filepath.Join(s.data, "networks"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	}))
	return files
}

// refuses demands that a server fails to start, and changes no network. In its message, DATA is the folder and # any number or id.
func (s site) refuses(t *testing.T, message string) {
	t.Helper()
	before, server := s.contents(t), s.launch(t)
	if server.Reaches(server.Ready) || server.Wait() != 1 {
		t.Fatalf("the server did not fail:\n%s", server.Log())
	}
	pattern := strings.NewReplacer("DATA", regexp.QuoteMeta(s.data), "#", "[0-9a-f]+").Replace(regexp.QuoteMeta(message))
	if !regexp.MustCompile(`(?m)^portent: ` + pattern + `$`).MatchString(server.Log()) {
		t.Errorf("want %s, got:\n%s", message, server.Log())
	}
	if !maps.Equal(s.contents(t), before) {
		t.Error("the networks' files have changed")
	}
}

func TestASecondServerOnTheFolderIsRefused(t *testing.T) {
	s := newSite(t)
	first, till := working(t, s)
	s.refuses(t, "another server is using the data folder DATA; stop it, or choose another folder")
	till.sendUpTo(t, first.Client, 12)
	till.check(t, first.Client, eventClock)
}

func TestAFolderOfANewerFormatIsRefused(t *testing.T) {
	s := newSite(t)
	server, _ := working(t, s)
	server.Kill()
	edit(t, filepath.Join(s.data, "portent.json"), func(text []byte) []byte {
		return []byte(strings.Replace(string(text), `"format": 1`, `"format": 2`, 1))
	})
	s.refuses(t, "the data needs a newer version of Portent: DATA/portent.json has format 2, and this version reads up to 1")
}

func TestDamageInTheJournalIsRefusedAndNothingIsCut(t *testing.T) {
	s := newSite(t)
	server, till := working(t, s)
	server.Kill()
	flip := func(text []byte) []byte {
		text[len(text)/2] ^= 1
		return text
	}
	edit(t, s.files("journal/*")[0], flip)
	s.refuses(t, "network fraud, in DATA/networks/#: the journal is damaged: DATA/networks/#/journal/#.journal, offset #: the frame of entry # fails its checksum")
	edit(t, s.files("journal/*")[0], flip)
	till.check(t, s.start(t).Client, eventClock)
}

func TestATornTailIsCut(t *testing.T) {
	s := newSite(t)
	server, till := working(t, s)
	server.Kill()
	// A copy of the folder takes one more batch, and gives the first part of that write.
	ahead := newSite(t)
	must(t, os.CopyFS(ahead.data, os.DirFS(s.data)))
	server = ahead.start(t)
	_, err := server.Post("fraud", "", newSender("fraud", 2).stream.Append(nil, batchSize))
	must(t, err)
	server.Kill()
	longer, err := os.ReadFile(ahead.files("journal/*")[0])
	must(t, err)
	var whole int
	edit(t, s.files("journal/*")[0], func(text []byte) []byte {
		whole = len(text)
		return longer[:whole+5000]
	})

	server = s.start(t)
	logs(t, server, `"cut an unreadable last write off the journal; most likely a crash tore it before it was acknowledged","network":"fraud","bytes":5000,"copy":`)
	kept, err := os.ReadFile(s.files("cut-*")[0])
	if must(t, err); string(kept) != string(longer[whole:whole+5000]) {
		t.Errorf("the copy has %d bytes, which are not those that were cut", len(kept))
	}
	till.sendUpTo(t, server.Client, 12)
	till.check(t, server.Client, eventClock)
}

func TestSIGTERMUnderLoadStopsCleanlyAndLeavesNothingToReplay(t *testing.T) {
	s := newSite(t)
	server, till := working(t, s)
	conn, err := server.Stream("fraud", 0)
	must(t, err)
	defer conn.Close()
	status := make(chan int)
	go func() { status <- server.Stop() }()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for till.send(server.Client) == nil {
			continue
		}
	}()
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
	if <-ended; <-status != 0 || !websocket.IsCloseError(err, websocket.CloseGoingAway) {
		t.Fatalf("the websocket ended with %v, and the log is:\n%s", err, server.Log())
	}

	server = s.start(t)
	logs(t, server, `"replayed":0,`)
	if till.sendUpTo(t, server.Client, till.done+2); till.repeats > 0 {
		t.Error("a batch was applied but not answered")
	}
	till.check(t, server.Client, eventClock)
}
