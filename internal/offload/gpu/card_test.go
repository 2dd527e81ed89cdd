package gpu

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

//go:embed kernels.cu
var source []byte

func TestKernelsAreCurrent(t *testing.T) {
	if !strings.Contains(ptx, fmt.Sprintf("%x", sha256.Sum256(source))) {
		t.Error(`kernels.cu has changed since kernels.ptx was made; run "go generate" here`)
	}
	for _, name := range kernelNames {
		if want := fmt.Sprintf(".b8 %s_param_0[%d]", name, unsafe.Sizeof(job{})); !strings.Contains(ptx, want) {
			t.Errorf("kernels.ptx lacks %q", want)
		}
	}
}

var (
	openReal     = sync.OnceValues(Open)
	openEmulated = sync.OnceValues(func() (*Card, error) {
		if _, err := exec.LookPath("g++"); runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
			return nil, fmt.Errorf("%w, and emulating one takes Linux and g++", ErrAbsent)
		}
		folder, err := os.MkdirTemp("", "portent-gpu-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		library := folder + "/emulator.so"
		if out, err := exec.Command("g++", "-std=c++17", "-O1", "-shared", "-fPIC", "-o", library, "testdata/emulator.cpp").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, out)
		}
		return openWith(library)
	})
)

func use(t testing.TB, open func() (*Card, error)) *Card {
	t.Helper()
	card, err := open()
	if errors.Is(err, ErrAbsent) && os.Getenv("PORTENT_TEST_GPU") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return card
}

// anyCard is the machine's, or else the emulator, which gets a smaller share of each test.
func anyCard(t *testing.T) (card *Card, scale int) {
	t.Helper()
	if _, err := openReal(); !errors.Is(err, ErrAbsent) || os.Getenv("PORTENT_TEST_GPU") != "" || testing.Short() {
		return use(t, openReal), 4
	}
	return use(t, openEmulated), 1
}

func TestVectors(t *testing.T) {
	card, _ := anyCard(t)
	t.Log(card.Description)
	pairwisetest.MeetsVectors(t, card, 1e-4)
}

func TestDefinition(t *testing.T) {
	card, scale := anyCard(t)
	for _, size := range []pairwisetest.Size{{Series: 150, Bars: 40}, {Series: 40, Bars: 100}, {Series: 12, Bars: 1800}} {
		size.Markets, size.Series = 3*scale*scale, size.Series*scale
		pairwisetest.MeetsDefinition(t, card, 1e-4, size)
	}
}

func TestRowsAreThoseOfTheProcessor(t *testing.T) {
	card, scale := anyCard(t)
	size := pairwisetest.Size{Markets: 3 * scale * scale, Series: 40 * scale, Bars: 40}
	pairwisetest.ChangesNoRow(t, card, size)

	defer func(cells, pairs int) { card.bandCells, card.batchPairs = cells, pairs }(card.bandCells, card.batchPairs)
	card.bandCells, card.batchPairs = 300*scale*scale, 100
	pairwisetest.ChangesNoRow(t, card, size)
}

// only serves every window.
type only struct{ *Card }

func (only) Serves(string, *pairwise.Window) bool { return true }

// walks is a market of independent random walks, each with a tick at some moment of every second.
func walks(measure pairwise.Measure, series, seconds, bins int) *pairwise.Window {
	r := rand.New(rand.NewPCG(1, 2))
	m := pairwisetest.Market{Recipe: pairwise.Recipe{Measure: measure, Window: int64(seconds) * 1000, Grid: 1000, Bins: bins}}
	m.End = m.Window
	for range series {
		ticks, price := make([]pairwise.Tick, seconds), 100.0
		for k := range ticks {
			price *= math.Exp(r.NormFloat64() * 1e-4)
			ticks[k] = pairwise.Tick{Time: int64(k*1000 + r.IntN(1000)), Price: price}
		}
		m.Series = append(m.Series, ticks)
	}
	w, _ := m.Build()
	return w
}

type load struct {
	measure               pairwise.Measure
	series, seconds, bins int
}

func (l load) String() string {
	return fmt.Sprintf("%v/series=%d/seconds=%d/bins=%d", l.measure, l.series, l.seconds, l.bins)
}

func (l load) job(implementation string) *pairwise.Job {
	return &pairwise.Job{Implementation: implementation, Window: walks(l.measure, l.series, l.seconds, l.bins), Want: pairwise.Want{Top: 10_000}}
}

func compare(t *testing.T, card *Card, loads ...load) {
	family := pairwise.Family{Devices: []pairwise.Device{only{card}}}
	for _, l := range loads {
		t.Run(l.String(), func(t *testing.T) {
			got, want := family.Compute(l.job(pairwise.GPU)), family.Compute(l.job(pairwise.Portable))
			if got.Trouble != nil || len(want.Rows) == 0 || !slices.Equal(got.Rows, want.Rows) {
				t.Errorf("got %d rows and %v, which are not the processor's %d", len(got.Rows), got.Trouble, len(want.Rows))
			}
		})
	}
}

func TestManySeries(t *testing.T) {
	compare(t, use(t, openReal),
		load{pairwise.HayashiYoshida, 12_000, 30, 0}, load{pairwise.Pearson, 12_000, 30, 0},
		load{pairwise.MutualInformation, 1265, 1801, 1000}, load{pairwise.TransferEntropy, 1265, 1801, 100})
}

func TestLongSeries(t *testing.T) {
	card, _ := anyCard(t)
	compare(t, card, load{pairwise.HayashiYoshida, 3, 70_000, 0}, load{pairwise.Pearson, 3, 5000, 0},
		load{pairwise.MutualInformation, 3, 65_536, 2}, load{pairwise.MutualInformation, 3, 70_000, 1024}, load{pairwise.TransferEntropy, 3, 70_000, 3})
}

func TestTopIsPickedOnTheCard(t *testing.T) {
	card, _ := anyCard(t)
	var sink top
	if err := card.Screen(walks(pairwise.Pearson, 300, 30, 0), &sink); err != nil || sink.offered < 10_000 || sink.offered > 10_020 {
		t.Errorf("got %d pairs and %v, want little more than 10,000", sink.offered, err)
	}
}

func TestLackOfMemorySpoilsOneWindow(t *testing.T) {
	card, _ := anyCard(t)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	card.check(card.cuda.useContext(card.context))
	if card.reserve(&card.job.values, 1<<40); card.err == nil || errors.Is(card.err, offload.ErrBroken) {
		t.Fatalf("got %v, want an error that leaves the card in use", card.err)
	}
	pairwisetest.MeetsDefinition(t, card, 1e-4, pairwisetest.Size{Markets: 1, Series: 20, Bars: 20})
}

// top takes the pairs that might be among the 10,000 strongest.
type top struct{ offered int }

func (*top) Cut() pairwise.Cut                        { return pairwise.Cut{Top: 10_000} }
func (t *top) Offer(batch []pairwise.Pair, _ float64) { t.offered += len(batch) }
