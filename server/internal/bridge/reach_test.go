package bridge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
)

func TestNothingRunsUnlessEnabled(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.config.Enabled = false
		r.restart()
		r.append("in", orders("a"))
		at.Write(r.T, "out", "stale")
		r.save(copier("File"), true)
		r.post(orders("b"))
		r.pass(2)
		r.wantStatus("producer p inactive 0 the server was started without --adapters", "consumer c inactive 0 the server was started without --adapters")
		r.wantFile("out", "stale")
		at.Same(r.T, fmt.Sprint(r.network().Status().Accepted), "1")
	})
}

func (r *rig) link(name, target string) {
	r.Helper()
	if err := os.Symlink(target, name); err != nil {
		r.Skip("no symbolic links here:", err)
	}
}

func TestFolders(t *testing.T) {
	const outside, data = "inactive 0 %q is outside the folders that the server allows", "inactive 0 %q is in the server's data folder"
	const irregular = "failing 0 cannot open %q: it is not an ordinary file"
	inNewFolder(t, func(r *rig) {
		r.must(os.MkdirAll("allowed/sub", 0o700), os.Mkdir("allowed-not", 0o700))
		at.Write(r.T, "private", "mine")
		r.link("allowed/up", "..")
		r.link("allowed/private", "../private")
		r.link("allowed/dangling", "../data/new")
		r.link("alias", "allowed")
		try := func(path string, trusted bool, want string) {
			r.Helper()
			r.save(at.Orders("", idsTo("c", path)), trusted)
			r.wantStatus("consumer c " + strings.ReplaceAll(want, "%q", fmt.Sprintf("%q", filepath.Clean(path))))
		}
		try("allowed/a", false, outside)

		r.config.Folders = []string{"alias"}
		r.restart()
		try("allowed/sub/a", false, "active 0")
		try("alias/b", false, "active 0")
		for _, path := range []string{"private", "allowed/../private", "allowed/private", "allowed/up/private", "allowed/up/new", "allowed-not/a"} {
			try(path, false, outside)
		}
		try("allowed/dangling", false, irregular)
		try("allowed/sub", false, irregular)

		r.config.Folders = []string{"."}
		r.restart()
		for _, trusted := range []bool{false, true} {
			try("data/test.db", trusted, data)
			try("allowed/up/data/a/b", trusted, data)
			try("allowed/dangling", trusted, irregular)
		}
		r.wantFile("private", "mine")
		if _, err := os.Stat("data/new"); err == nil {
			r.Error("a file was made in the data folder")
		}
	})
}

func TestALinkThatComesLaterIsNotFollowed(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.must(os.Mkdir("allowed", 0o700))
		at.Write(r.T, "private", orders("secret"))
		r.config.Folders = []string{"allowed"}
		r.restart()
		r.save(at.Orders(at.Adapter("p", "File", "filename=allowed/in", "formatter=tag"), ""), false)
		r.link("allowed/in", "../private")
		r.pass(2)
		r.wantStatus(fmt.Sprintf("producer p failing 0 %q is outside the folders that the server allows", filepath.Clean("allowed/in")))
	})
}

func TestAConsumerLeavesAProducersFileAlone(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.append("in", "Name=Order")
		r.save(at.Orders(at.Adapter("p", "File", "filename=in", "formatter=tag"), idsTo("c", "./in")), true)
		r.wantStatus("producer p active 0", "consumer c inactive 0 one of the network's producers reads the same file")
		r.wantFile("in", "Name=Order")
	})
}

func TestHosts(t *testing.T) {
	allowed, other := at.NewReceiver(t), at.NewReceiver(t)
	inNewFolder(t, func(r *rig) {
		r.config.Hosts = []string{allowed.Host}
		r.restart()
		r.save(at.Orders(at.Adapter("p", "Rest", "formatter=tag", "URL="+other.URL),
			idsTo("yes", allowed.URL)+","+idsTo("no", "http://"+allowed.Host+"@"+other.Host)), false)
		r.post(orders("a"))
		r.pass(2)
		refused := " inactive 0 " + other.Host + " is not among the hosts that the server allows"
		r.wantStatus("producer p"+refused, "consumer yes active 0", "consumer no"+refused)
		at.Same(r.T, fmt.Sprint(allowed.Taken(), len(other.Requests())), "a\n0")
	})
}

func TestTheFormsOfAnAllowedHost(t *testing.T) {
	for text, want := range map[string]string{
		"Example.org": "{example.org } true", "example.org:80": "{example.org 80} true", "::1": "{::1 } true", "[::1]:81": "{::1 81} true",
		"": "false", "*.example.org": "false", "http://example.org": "false", "example.org/a": "false", "example.org:": "false", ":80": "false",
	} {
		if h, ok := parseHost(text); !strings.HasSuffix(fmt.Sprint(h, ok), want) {
			t.Errorf("%q gives %v, %t", text, h, ok)
		}
	}
	_, err := New(Config{Hosts: []string{"a", "https://me:hunter2@b"}})
	at.Same(t, fmt.Sprint(err), "allowed host 2 is not of the form host or host:port, such as example.org:8080")
	_, err = New(Config{Folders: []string{"reach.go"}})
	at.Same(t, fmt.Sprint(err), `adapters cannot be allowed "reach.go", which is not a folder`)
}

func TestTheOperatorsConsumerDeliversAfterASaveThroughTheAPI(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		rules := at.Orders("", idsTo("c", "out"))
		r.save(rules, true)
		r.save(rules, false)
		r.post(orders("a"))
		r.restart()
		r.post(orders("b"))
		r.pass(2)
		r.wantFile("out", "a b")
	})
}
