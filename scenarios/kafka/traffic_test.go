//go:build unix

package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSPEEDDsTrafficTopics(t *testing.T) {
	r := newRig(t)
	for _, topic := range []string{"@in-events", "@admin", "@actions"} {
		r.create(topic, 1)
	}
	sensors := filepath.Join(t.TempDir(), "sensors.csv")
	r.must(os.WriteFile(sensors, []byte("a,m13,s,slow\nb,m14,s,slow\nb,q14,s,queue\nb,r14,s,onramp\n"), 0o600))
	s := r.start("--rules=../../rules/traffic.json", "--kafka-in=@in-events?sensors="+sensors, "--kafka-in=@admin",
		"--kafka-out=@actions?form=envelope&type=SetTrafficLightPhases+CoordinateRamps")
	line := func(at, sensor string, cars, occupancy int) string {
		return fmt.Sprintf("2015-12-16 %s,%s,70,%d,0,100,0,0,%d\r\n", at, sensor, cars, occupancy)
	}
	r.produce("@in-events", 0, line("18:30:00", "m13", 15, 25), line("18:30:00", "m14", 18, 30), line("18:30:00", "q14", 3, 5),
		line("18:30:00", "r14", 3, 5), line("18:30:00", "unlisted", 3, 5), line("18:31:15", "m13", 15, 25))
	r.must(r.lacks(string(r.read("@actions", 0, 1)[0].Value), []string{`{"name":"SetTrafficLightPhases","timestamp":1450290660002,`, `"junction_id":114,"phase_id":2,"phase_time":2`}))

	r.produce("@admin", 0, `{"name":"setMeteringRateLimits","attributes":{"location":"eybens","upperLimit":300}}`)
	r.must(r.lacks(strings.Join(values(r.read("@actions", 0, 2)), ""), []string{`"junction_id":114,"phase_id":2,"phase_time":10`}))
	s.status("traffic", `"refused":0`)
}
