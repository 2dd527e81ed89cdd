package correlation

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/pairwise"
)

const minBars = 4

type parameters struct {
	pairwise.Recipe
	slide           int64
	minSamples, top int
	// watch is nil without a list.
	watch     map[string]bool
	watchBoth bool
}

func readParameters(node *document.Node) parameters {
	measure := slices.Index(pairwise.MeasureNames, node.Get("measure").Text())
	p := parameters{
		Recipe: pairwise.Recipe{
			Measure: pairwise.Measure(max(0, measure)),
			Returns: pairwise.Returns(max(0, slices.Index(pairwise.ReturnsNames, node.Get("returns").Text()))),
			Window:  node.Get("window").Int(), Grid: node.Get("grid").Int(), Bins: int(node.Get("bins").Int()),
		},
		slide: node.Get("slide").Int(), minSamples: int(node.Get("minSamples").Int()), top: int(node.Get("top").Int()),
		watchBoth: node.Get("watchBoth").Bool(),
	}
	p.readWatch(node)
	if measure >= 0 {
		p.checkMeasure(node)
	}
	return p
}

func (p *parameters) readWatch(node *document.Node) {
	for _, name := range node.Get("watch").Each() {
		if p.watch == nil {
			p.watch = map[string]bool{}
		}
		p.watch[name.Text()] = true
	}
	if p.watchBoth && len(p.watch) < 2 && !node.Get("watch").Faulty() {
		node.Get("watchBoth").Warnf(`this rule never fires: it pairs only the series in "watch", which has fewer than two`)
	}
}

func (p *parameters) checkMeasure(node *document.Node) {
	onGrid := p.Measure != pairwise.HayashiYoshida
	suit := func(name string, needed bool, meaning string) {
		switch member := node.Get(name); {
		case member.Present() && !needed:
			member.KeyErrorf("%s has no %q; remove it", p.Measure, name)
		case needed && !member.Present() && !member.Rejected():
			node.Get("measure").Errorf("%s needs %q among the parameters: %s", p.Measure, name, meaning)
		}
	}
	suit("grid", onGrid, `the length of a bar, such as "1s"`)
	suit("bins", p.Measure.Binned(), "how many levels a series is cut into, such as 8")
	if !onGrid && p.Returns == pairwise.NoReturns {
		node.Get("returns").Errorf(`%s compares changes, so it needs "log" or "difference"`, p.Measure)
	}
	if err := p.fitGrid(); err != nil && onGrid && p.Window > 0 && p.slide > 0 {
		node.Get("grid").Errorf("%v", err)
	}
}

func (p *parameters) fitGrid() error {
	switch bars := p.Window / max(1, p.Grid); {
	case p.Grid == 0:
	case p.Window%p.Grid != 0:
		return fmt.Errorf(`a grid of %d ms does not divide the "window" of %d ms`, p.Grid, p.Window)
	case p.slide%p.Grid != 0:
		return fmt.Errorf(`a grid of %d ms does not divide the "slide" of %d ms`, p.Grid, p.slide)
	case bars < minBars || bars > pairwise.MaxLength:
		return fmt.Errorf(`the "window" needs from %d to %d bars, and this grid gives it %d`, minBars, pairwise.MaxLength, bars)
	}
	return nil
}

// endAfter returns the first window's end that is later than a time.
func (p *parameters) endAfter(t int64) int64 { return floor(t, p.slide) + p.slide }

// floor rounds down to a multiple, before 1970 too.
func floor(t, step int64) int64 { return t - (t%step+step)%step }
