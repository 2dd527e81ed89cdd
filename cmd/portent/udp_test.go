package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// listen starts `portent run --udp` on a free port. finish waits for its end.
func listen(t *testing.T, args ...string) (cmd *exec.Cmd, address string, finish func() (out, messages string)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	var out strings.Builder
	cmd = exec.CommandContext(ctx, "portent", append([]string{"run", "--udp", "127.0.0.1:0"}, args...)...)
	cmd.Stdout, cmd.Env = &out, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	pipe, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", cmd, err)
	}
	said := bufio.NewReader(pipe)
	first, _ := said.ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(first), "listening for datagrams at ")
	if !ok {
		t.Fatal(first)
	}
	return cmd, address, func() (string, string) {
		messages, _ := io.ReadAll(said)
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, messages)
		}
		return out.String(), string(messages)
	}
}

func sendDatagrams(t *testing.T, address string, datagrams ...string) {
	t.Helper()
	conn, err := net.Dial("udp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, datagram := range datagrams {
		if _, err := conn.Write([]byte(datagram)); err != nil {
			t.Fatal(err)
		}
	}
}

const fireHoseRules = "../../rules/firehose-1.json"

func TestFireHoseOverUDPGivesWhatAFileDoes(t *testing.T) {
	// So few packets fit in any socket's buffer.
	simulate := []string{"simulate", "firehose", "--packets", "60"}
	var stream, want, said strings.Builder
	execute(simulate, nil, &stream, io.Discard)
	execute([]string{"run", fireHoseRules, "-"}, strings.NewReader(stream.String()), &want, &said)

	_, address, finish := listen(t, fireHoseRules)
	if status := execute(append(simulate, "--udp", address, "--rate", "1e6"), nil, io.Discard, t.Output()); status != 0 {
		t.Error("the generator exited with", status)
	}
	if out, messages := finish(); out != want.String() || out == "" || messages != said.String() {
		t.Errorf("got\n%s%s\nwant\n%s%s", out, messages, &want, &said)
	}
}

func TestARunEndsWhenEveryGeneratorHasStopped(t *testing.T) {
	_, address, finish := listen(t, fireHoseRules, "--generators", "2")
	sendDatagrams(t, address, "packet 0\n1,0,0\n", "0\n", "packet 1\n2,0,0", "0\n", "packet 7\n3,0,0\n", "1\n")
	const want = "3 events read, 0 refused, 0 late, 0 derived, 3 windows left open\n  3 packets read, 2 lost\n"
	if _, messages := finish(); messages != want {
		t.Errorf("got %s", messages)
	}
}

func TestOtherDatagramsAreReadUntilAnInterrupt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is what has come still read after an interrupt")
	}
	cmd, address, finish := listen(t, "testdata/orders.json")
	const order = `{"Name":"Order","OccurrenceTime":1000,"id":"a","amount":200}`
	sendDatagrams(t, address, order, "", order+"\r\n"+order+"\r\n")
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if out, messages := finish(); strings.Count(out, `"Large"`) != 3 || !strings.Contains(messages, "\n  2 datagrams read, 0 lost\n") {
		t.Errorf("got\n%s%s", out, messages)
	}
}
