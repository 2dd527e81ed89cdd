//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

// part is one benchmark. Each is a program of its own, so that none inherits another's heap.
type part struct {
	name, title string
	// program is a package in scenarios.
	program string
	args    func(c config, portent string) []string
	// onRequest keeps a long benchmark out of the default run.
	onRequest bool
}

var parts = []part{
	{name: "firehose", title: "FireHose", program: "firehosebench", args: func(c config, portent string) []string {
		return []string{"-portent", portent, "-reference", c.reference}
	}},
	{name: "peers", title: "Other engines", program: "peers", args: withPortent},
	{name: "fraud", title: "The fraud rules", program: "fraudbench", args: withPortent},
	{name: "rules", title: "Many rules", program: "scalebench", args: func(config, string) []string { return []string{"rules"} }},
	{name: "keys", title: "Many keys", program: "scalebench", args: func(config, string) []string { return []string{"keys"} }},
	{name: "correlation", title: "Correlation", program: "correlationbench", args: withPortent, onRequest: true},
}

func withPortent(_ config, portent string) []string { return []string{"-portent", portent} }

func partNames() string {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	return strings.Join(names, ", ")
}

// choose gives the default run if no part is named.
func choose(names []string) ([]part, error) {
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return nil, fmt.Errorf("%q is none of %s; flags come first", name, partNames())
		}
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool {
		return (len(names) > 0 || p.onRequest) && !slices.Contains(names, p.name)
	}), nil
}

func (p part) command(c config, portent string) *exec.Cmd {
	args := []string{"run", "github.com/portent-cep/portent/scenarios/" + p.program, "-json"}
	if c.quick {
		args = append(args, "-quick")
	}
	return exec.Command("go", append(args, p.args(c, portent)...)...)
}

func readRows(cmd *exec.Cmd, log io.Writer) (rows []score.Row, err error) {
	cmd.Stderr = log
	text, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		var row score.Row
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, fmt.Errorf("%w in %s", err, line)
		}
		rows = append(rows, row)
	}
	return rows, checkRows(rows)
}

// checkRows refuses what would give no ratio.
func checkRows(rows []score.Row) error {
	if len(rows) == 0 {
		return errors.New("it has no rows")
	}
	for _, r := range rows {
		if r.Skipped == "" && (len(r.Portent) == 0 || len(r.Portent) != len(r.Other) || min(slices.Min(r.Portent), slices.Min(r.Other)) <= 0) {
			return fmt.Errorf("%q does not have two figures above 0 for each round: %v beside %v", r.Work, r.Portent, r.Other)
		}
	}
	return nil
}

// machine names the hardware and the runtimes, as far as the system tells.
func machine() string {
	text := fmt.Sprintf("%d cores", runtime.NumCPU())
	info, _ := os.ReadFile("/proc/cpuinfo") // Other systems go without the processor's name.
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		text += " of " + string(model[1])
	}
	if family := regexp.MustCompile(`cpu family\s*: (\d+)\s+model\s*: (\d+)`).FindSubmatch(info); family != nil {
		text += fmt.Sprintf(" (family %s, model %s)", family[1], family[2])
	}
	text += fmt.Sprintf(", %s/%s, %s", runtime.GOOS, runtime.GOARCH, strings.Replace(runtime.Version(), "go", "Go ", 1))
	said, _ := exec.Command("mvn", "--version").Output() // The peers run on Maven's Java, if there is one.
	if java := regexp.MustCompile(`Java version: ([\w.]+)`).FindSubmatch(said); java != nil {
		text += ", Java " + string(java[1])
	}
	return text
}
