package codec

import (
	"testing"
	"time"
)

func TestPatternsWriteAsJavaDoes(t *testing.T) {
	utc := time.Date(2021, 1, 3, 0, 5, 9, 7e6, time.UTC)
	india := utc.Add(7 * time.Hour).In(time.FixedZone("IST", 330*60))
	for _, c := range []struct {
		pattern string
		at      time.Time
		want    string
	}{
		{"dd/MM/yyyy-HH:mm:ss.SSS", utc, "03/01/2021-00:05:09.007"},
		{"yyyy-MM-dd'T'HH:mm:ss.S'000'z", utc, "2021-01-03T00:05:09.7000UTC"},
		{"y yy M MMM MMMM d DDD E EEEE u", utc, "2021 21 1 Jan January 3 003 Sun Sunday 7"},
		{"H k K h a X Z 'o''clock'", utc, "0 24 0 12 AM Z +0000 o'clock"},
		{"H k K h a X XX XXX Z z", india, "12 12 0 12 PM +05 +0530 +05:30 +0530 GMT+05:30"},
		{"HH z", utc.In(time.FixedZone("CET", 3600)), "01 CET"},
		{"HH z", utc.In(time.FixedZone("PST", 8*3600)), "08 GMT+08:00"},
	} {
		if got := string(mustCompile(c.pattern).Append(nil, c.at)); got != c.want {
			t.Errorf("%s gives %s, want %s", c.pattern, got, c.want)
		}
	}
}
