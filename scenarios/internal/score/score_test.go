package score

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheLeadIsTakenWithinEachRound(t *testing.T) {
	// The medians of the sides are equal, though Portent cost half as much in two rounds of three.
	row := Row{Portent: []float64{1, 2, 10}, Other: []float64{2, 4, 1}, Target: 2}
	if got := row.Lead(); got != (Spread{2, 0.1, 2}) || !row.Met() {
		t.Errorf("as costs: %v, met %v", got, row.Met())
	}
	row.Rate = true
	if got := row.Lead(); got != (Spread{0.5, 0.5, 10}) || row.Met() {
		t.Errorf("as rates: %v, met %v", got, row.Met())
	}
}

func TestFiguresAreWrittenShort(t *testing.T) {
	for x, want := range map[float64]string{0.1234: "0.123", 73.26: "73.3", 999.6: "1,000", 12_049: "12,000", 999_600: "1 M", 2_345_678: "2.35 M"} {
		if got := Number(x); got != want {
			t.Errorf("Number(%v) = %s, want %s", x, got, want)
		}
	}
	for lead, want := range map[float64]string{0.499: "0.49", 1.15: "1.15", 2.999: "2.9", 3: "3.0", 41.27: "41.2"} {
		if got := Times(lead); got != want {
			t.Errorf("Times(%v) = %s, want %s", lead, got, want)
		}
	}
}

func TestTables(t *testing.T) {
	rows := []Row{
		{Work: "Sums", Beside: "A", From: "disk", Unit: "a second", Rate: true, Portent: []float64{30, 50}, Other: []float64{10, 10}, Target: 4},
		{Work: "Sums", Beside: "A", From: "disk", Unit: "MB", Portent: []float64{10}, Other: []float64{49.9}, Target: 5},
		{Work: "Sums", Beside: "B", From: "disk", Unit: "a second", Rate: true, Portent: []float64{90}, Other: []float64{45}, Detail: true},
		{Work: "a|b", Beside: "C", Unit: "ns", Portent: []float64{2}, Other: []float64{1}},
		{Work: "UDP", Beside: "D", Target: 2, Skipped: "no D"},
	}
	want := `| Work | Beside | Portent | The other | In | Portent's lead | Target |
|---|---|---|---|---|---|---|
| Sums, from disk | A | 40 | 10 | a second | 4.0× (3.0 to 5.0) | 4×, met |
| Sums, from disk | A | 10 | 49.9 | MB | 4.9× | 5×, **missed** |
| a\|b | C | 2 | 1 | ns | 0.50× | none |
| UDP | D |  |  |  |  | **skipped**: no D |

| Work | Engine | From disk: a second | From disk: MB |
|---|---|---|---|
| Sums | Portent | 50 | 10 |
|  | A | 10 (4.0×) | 49.9 (4.9×) |
|  | B | 45 (2.0×) |  |
`
	if diff := cmp.Diff(want, Table(rows)+"\n"+Details(rows)); diff != "" {
		t.Error(diff)
	}
}
