//go:build unix

package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

// Places in the chart, in pixels.
const (
	width, margin       = 960, 16
	besideX             = 352
	plotLeft, plotRight = 590, 830
	rowsTop, rowHeight  = 84, 20
)

// The chart brings its own background, since a page may be dark on a system that is light.
const style = `
text { font: 13px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: var(--ink) }
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --line: #d8dee4; --met: #1f6feb; --missed: #d4620b; --none: #9aa4af }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9ea7b3; --line: #30363d; --met: #4493f8; --missed: #f0883e; --none: #6e7681 }
}
.paper { fill: var(--paper); stroke: var(--line) }
.title { font-size: 16px; font-weight: 600 } .heading { font-weight: 600 } .faint { fill: var(--faint) }
.middle { text-anchor: middle } .end { text-anchor: end }
.grid { stroke: var(--line) } .level { stroke: var(--faint) } .target { fill: var(--ink); stroke: var(--paper) }
.met { fill: var(--met) } .missed { fill: var(--missed) } .none { fill: var(--none) }
`

// axis is logarithmic, so that twice as good and half as good are equally long.
type axis struct{ least, most float64 }

func (a axis) x(lead float64) float64 {
	return plotLeft + (plotRight-plotLeft)*math.Log(lead/a.least)/math.Log(a.most/a.least)
}

type drawing struct {
	bytes.Buffer
	axis
}

// chart draws a bar from 1 to each lead, with a mark at its target.
func chart(groups []group) []byte {
	var d drawing
	d.axis = axis{0.5, 2}
	height := rowsTop + margin
	for i := range groups {
		rows := slices.DeleteFunc(slices.Clone(groups[i].rows), func(r score.Row) bool { return r.Detail || r.Target == 0 && r.From == "" })
		for _, r := range rows {
			if r.Skipped == "" {
				lead := r.Lead().Median
				d.least, d.most = min(d.least, lead), max(d.most, lead, r.Target)
			}
		}
		if groups[i].rows = rows; len(rows) > 0 {
			height += (len(rows)+1)*rowHeight + rowHeight/2
		}
	}

	fmt.Fprintf(&d, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d" role="img">`+"\n", width, height)
	fmt.Fprintf(&d, "<title>Portent's lead in each benchmark, with its target</title>\n<style>%s</style>\n", style)
	d.rect("paper", 0.5, 0.5, width-1, float64(height-1))
	d.text("title", margin, 28, "Portent's lead: how many times as fast, or as small")
	d.legend()
	d.text("faint", besideX, rowsTop-6, "Beside")
	d.grid(float64(height - margin))
	y := float64(rowsTop)
	for _, g := range groups {
		if len(g.rows) == 0 {
			continue
		}
		y += rowHeight
		d.text("heading", margin, y, g.title)
		for _, r := range g.rows {
			y += rowHeight
			d.row(r, y)
		}
		y += rowHeight / 2
	}
	d.WriteString("</svg>\n")
	return d.Bytes()
}

func (d *drawing) legend() {
	const y, step = 52, 110
	for i, entry := range [][2]string{{"met", "met"}, {"missed", "missed"}, {"none", "no target"}} {
		d.rect(entry[0], float64(margin+i*step), y-11, 20, 13)
		d.text("faint", float64(margin+i*step+26), y, entry[1])
	}
	d.mark(margin+3*step+16, y)
	d.text("faint", margin+3*step+26, y, "target")
}

func (d *drawing) grid(bottom float64) {
	ticks := []float64{0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100}
	if d.most/d.least > 200 {
		ticks = []float64{0.01, 0.1, 1, 10, 100, 1000}
	}
	for _, tick := range ticks {
		if tick < d.least || tick > d.most {
			continue
		}
		class := "grid"
		if tick == 1 {
			class = "level"
		}
		fmt.Fprintf(d, `<path class="%s" d="M%.1f %dV%.1f"/>`+"\n", class, d.x(tick), rowsTop, bottom)
		d.text("faint middle", d.x(tick), rowsTop-6, fmt.Sprintf("%g×", tick))
	}
}

// row has its text's baseline at y.
func (d *drawing) row(r score.Row, y float64) {
	d.text("", 2*margin, y, r.Work)
	d.text("faint", besideX, y, r.Beside)
	if r.Skipped != "" {
		d.text("faint", plotRight+64, y, "skipped")
		return
	}
	verdict := "none"
	if r.Target > 0 {
		verdict = "missed"
		if r.Met() {
			verdict = "met"
		}
	}
	lead := r.Lead().Median
	from, to := d.x(min(1, lead)), d.x(max(1, lead))
	d.rect(verdict, from, y-11, max(to-from, 1), 13)
	d.text("end", plotRight+56, y, score.Times(lead)+"×")
	if r.Target > 0 {
		d.mark(d.x(r.Target), y)
		d.text("faint", plotRight+64, y, verdict)
	}
}

func (d *drawing) mark(x, y float64) { d.rect("target", x-2, y-14, 4, 19) }

func (d *drawing) rect(class string, x, y, width, height float64) {
	fmt.Fprintf(d, `<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="2"/>`+"\n", class, x, y, width, height)
}

func (d *drawing) text(class string, x, y float64, text string) {
	fmt.Fprintf(d, `<text class="%s" x="%.1f" y="%.1f">%s</text>`+"\n", class, x, y, html.EscapeString(text))
}
