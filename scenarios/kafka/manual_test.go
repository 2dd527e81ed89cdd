//go:build unix

package kafka

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the output that the manual shows")

// TestTheWalkThrough runs the manual's commands, with this test's broker and topics in place of those shown.
func TestTheWalkThrough(t *testing.T) {
	r := newRig(t)
	if _, err := exec.LookPath("kcat"); err != nil && os.Getenv("CI") == "" {
		t.Skip("the walk-through needs kcat")
	}
	const path = "../../docs/kafka.md"
	page, err := os.ReadFile(path)
	r.must(err)
	block := func(kind string) string {
		return string(regexp.MustCompile("(?s)```" + kind + "\n(.*?)```").FindSubmatch(page)[1])
	}
	rules := filepath.Join(t.TempDir(), "orders.json")
	r.must(os.WriteFile(rules, []byte(block("json")), 0o600))
	ours := strings.NewReplacer("localhost:9092", r.broker, "orders.json", rules,
		"shop", r.name("@shop"), "alerts", r.name("@alerts"), "rejects", r.name("@rejects"))
	r.start(strings.Fields(strings.ReplaceAll(ours.Replace(block("sh")), "'", ""))[2:]...)

	var session string
	for _, command := range regexp.MustCompile(`(?m)^\$ (.*\n)`).FindAllStringSubmatch(block("console"), -1) {
		printed, err := exec.Command("sh", "-c", ours.Replace(command[1])).Output()
		r.must(err)
		session += command[0] + strings.ReplaceAll(string(printed), r.prefix, "")
	}
	if *update {
		r.must(os.WriteFile(path, []byte(strings.Replace(string(page), block("console"), session, 1)), 0o600))
	} else {
		r.same(block("console"), session)
	}
}
