package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv(insideVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestTheNetworkDrivesSUMOsSignal(t *testing.T) {
	if _, err := exec.LookPath("sumo"); err != nil || testing.Short() {
		t.Skip("it needs Eclipse SUMO, and some seconds")
	}
	// Five minutes of a ramp that feeds an empty road. The declared critical density is so low that it is metered.
	dir := t.TempDir()
	files, _ := fs.Sub(shipped, "merge")
	bridge, _ := fs.ReadFile(files, "bridge.json")
	bridge = []byte(strings.NewReplacer(`"criticalDensity": 58`, `"criticalDensity": 5`, `"jamDensity": 286`, `"jamDensity": 100`).Replace(string(bridge)))
	routes := `<routes><flow id="f" from="storage" to="downstream" begin="0" end="300" vehsPerHour="1100" departSpeed="max"/></routes>`
	if err := errors.Join(os.CopyFS(dir, files), os.WriteFile(filepath.Join(dir, "bridge.json"), bridge, 0o600), os.WriteFile(filepath.Join(dir, "merge.rou.xml"), []byte(routes), 0o600)); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := outside(t.Context(), []string{"-scenario", dir, "-seeds", "1", "-policies", "none,full"}, &out); errors.Is(err, errNotIsolated) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	var green, metered float64
	lines := strings.Split(out.String(), "\n")
	_, _ = fmt.Sscanf(lines[0], "none %f", &green)
	_, _ = fmt.Sscanf(lines[1], "full %f", &metered)
	// 92 vehicles take about 85 seconds each.
	if green < 1.8 || green > 2.6 || metered < 1.1*green {
		t.Errorf("the signal has not held the traffic:\n%s", &out)
	}
}

func TestASignalGivesTwoSecondsToEachVehicle(t *testing.T) {
	for rate, want := range map[float64]int{0: 0, 225: 450, 900: 1800, 1200: 3600} {
		m, green := meter{rate: rate}, 0
		for range 3601 {
			green += strings.Count(m.state(), "G")
		}
		if green < want || green > want+1 {
			t.Errorf("%v an hour gives %d seconds of green, want %d", rate, green, want)
		}
	}
}

func TestAnAnswerThatIsCutShortOrRefusesIsAnError(t *testing.T) {
	for answer, want := range map[string]string{
		"\x00\x00\x00\x0b\x07\xa0\x00\x00\x00\x00\x00":        "malformed",
		"\x00\x00\x00\x12\x0e\xa0\xff\x00\x00\x00\x07no loop": "no loop",
		"\x7f\x00\x00\x00": "malformed",
	} {
		client := traci{conn: struct {
			io.Reader
			io.Writer
		}{strings.NewReader(answer), io.Discard}}
		client.number(getLoop, covered, "a", new(float64))
		if err := client.send(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", answer, err)
		}
	}
}
