package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

func TestDurationsAndSizes(t *testing.T) {
	const refused = -1
	for text, want := range map[string]time.Duration{
		"7d": 7 * day, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "90s": 90 * time.Second, "0": 0,
		"7": refused, "d": refused, "": refused, "-1h": refused, "-1d": refused, "7days": refused, "999999d": refused,
	} {
		var got time.Duration
		if err := newAgeFlag(&got, refused).Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{
		"10GiB": 10 << 30, "1.5 mb": 1_500_000, "4096B": 4096, "4096": refused, "0.5": refused, "0": 0, "1,5GB": refused, "-1": refused, "big": refused, "9EiB": refused,
	} {
		var got int64
		if err := newSizeFlag(&got, refused).Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestTheManualListsEveryFlagOfServe(t *testing.T) {
	manual := readFile(t, "../../docs/server.md") + readFile(t, "../../docs/tables.md") + readFile(t, "../../docs/kafka.md")
	manual += readFile(t, "../../docs/accelerators.md") + readFile(t, "../../docs/cluster.md")
	newServeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if !regexp.MustCompile("`--" + flag.Name + "[ `]").MatchString(manual) {
			t.Errorf("docs/server.md lacks --%s", flag.Name)
		}
	})
}

// TestTheWalkThrough starts the server as the manual says, on another port, and runs each command of its console blocks in a shell.
func TestTheWalkThrough(t *testing.T) {
	if _, err := exec.LookPath("curl"); runtime.GOOS == "windows" || err != nil && os.Getenv("CI") == "" {
		t.Skip("the walk-through needs a POSIX shell and curl")
	}
	walkThrough(t, "../../docs/server.md", `{"events":[{"Name":"Unpaid"`)
	walkThrough(t, "../../docs/tables.md", `"Name":"BlockedPayment"`)
}

func walkThrough(t *testing.T, path, alert string) {
	t.Helper()
	const shownAddress = "localhost:8080"
	shown, dir := readFile(t, path), t.TempDir()
	var address string
	printed := fenced.ReplaceAllStringFunc(shown, func(block string) string {
		parts := fenced.FindStringSubmatch(block)
		file, kind, text := parts[1], parts[2], parts[3]
		switch {
		case kind == "sh" && address == "":
			address = startServe(t, dir, strings.Fields(text)[1:])
		case (kind == "json" || kind == "csv") && file != "":
			writeFile(t, dir+"/"+file, text)
		case kind == "console":
			var session strings.Builder
			for _, command := range regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*\n)`).FindAllStringSubmatch(text, -1) {
				shell := exec.Command("sh", "-c", strings.ReplaceAll(command[1], shownAddress, address))
				shell.Dir, shell.Env = dir, append(os.Environ(), "no_proxy=*")
				out, err := shell.CombinedOutput()
				if err != nil {
					t.Fatalf("%s%s%v", command[0], out, err)
				}
				session.WriteString(command[0] + string(out))
			}
			return strings.Replace(block, text, session.String(), 1)
		}
		return block
	})
	if *update {
		writeFile(t, path, printed)
	} else if diff := cmp.Diff(strings.Split(shown, "\n"), strings.Split(printed, "\n")); diff != "" {
		t.Errorf("-shown +printed:\n%s", diff)
	}
	if !strings.Contains(printed, alert) {
		t.Error("the walk-through never got to its alert")
	}
}

// startServe runs the real process until the test ends, and then demands that SIGTERM stops it cleanly.
func startServe(t *testing.T, dir string, args []string) (address string) {
	t.Helper()
	server := exec.Command("portent", args...)
	server.Dir, server.Env = dir, append(os.Environ(), "PORTENT_LISTEN=127.0.0.1:0")
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		rest, _ := io.ReadAll(log)
		if err := server.Wait(); err != nil || !strings.HasSuffix(string(rest), "msg=stopped\n") {
			t.Errorf("the server ended with %v:\n%s", err, rest)
		}
	})
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "msg=ready"); {
		if _, url, found := strings.Cut(lines.Text(), "url=http://"); found {
			address = url
		}
	}
	if address == "" {
		t.Fatal("the server did not start")
	}
	return address
}
