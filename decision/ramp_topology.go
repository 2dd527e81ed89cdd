package decision

import (
	"cmp"
	"maps"
	"slices"

	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/decision/internal/metering"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/spelling"
)

// layout is one road, with the ways by which an event finds its ramps there.
type layout struct {
	name  string
	sites []*metering.Site
	// loops has every use of a sensor. watched has the ramps of which a detection at a sensor
	// speaks: not those that it only feeds, since metering cannot help a jam that lies upstream.
	loops              map[string][]loopAt
	watched, locations map[string][]int
}

type loopAt struct{ site, loop int }

// declared is a ramp with the place where it is written.
type declared struct {
	*metering.Site
	node *document.Node
	road string
	// depth counts the ramps upstream.
	depth int
}

func readRoads(list *document.Node, settings *metering.Settings, keyed bool) map[string]*layout {
	var ramps []*declared
	signals := map[[2]string]*declared{}
	byID, locations := map[string]*declared{}, map[string]bool{}
	for _, node := range list.Items() {
		r := &declared{Site: readSite(node, settings), node: node}
		if keyed {
			r.road = node.Get("road").Text()
		}
		switch {
		case byID[r.ID] != nil:
			node.Get("id").Errorf("another ramp is called %s", document.Quote(r.ID))
		case locations[r.road+"\x00"+r.Location] || r.Location == everyRamp:
			node.Get("location").Errorf("the location %s does not tell this ramp from the others", document.Quote(r.Location))
		}
		if r.ID != "" {
			byID[r.ID], locations[r.road+"\x00"+r.Location] = r, true
		}
		if signal := [2]string{r.road, r.Sensors[r.Passage]}; signals[signal] == nil {
			signals[signal] = r
		} else if !node.Faulty() {
			node.Get("passageSensor").Errorf("this is the loop past the signal of %s", document.Quote(signals[signal].ID))
		}
		ramps = append(ramps, r)
	}
	for _, r := range ramps {
		r.link(byID)
	}
	for _, r := range ramps {
		for up := r.Upstream; up != nil; up = up.Upstream {
			r.depth++
		}
	}
	slices.SortStableFunc(ramps, func(a, b *declared) int { return cmp.Compare(b.depth, a.depth) })
	roads := map[string]*layout{}
	for _, r := range ramps {
		if roads[r.road] == nil {
			roads[r.road] = &layout{name: r.road, loops: map[string][]loopAt{}, watched: map[string][]int{}, locations: map[string][]int{}}
		}
		roads[r.road].add(r.Site)
	}
	return roads
}

// link never closes a cycle.
func (r *declared) link(byID map[string]*declared) {
	at := r.node.Get("upstreamRamp")
	if !at.Present() {
		return
	}
	up := byID[at.Text()]
	if up == nil {
		at.Errorf("there is no ramp %s%s", document.Quote(at.Text()), spelling.Hint(at.Text(), slices.Sorted(maps.Keys(byID))))
		return
	}
	for s := up.Site; s != nil; s = s.Upstream {
		if s == r.Site {
			at.Errorf("this puts %s upstream of itself; on a ring road, leave one upstreamRamp out", document.Quote(r.ID))
			return
		}
	}
	if r.Upstream = up.Site; up.road != r.road {
		at.Errorf("%s is on the road %s; ramps help each other only within a road", document.Quote(up.ID), document.Quote(up.road))
	}
}

func (l *layout) add(s *metering.Site) {
	s.Index, l.sites = len(l.sites), append(l.sites, s)
	l.locations[s.Location] = []int{s.Index}
	for loop, sensor := range s.Sensors {
		l.loops[sensor] = append(l.loops[sensor], loopAt{s.Index, loop})
		if loop == s.Density || loop == s.Passage || !slices.Contains(s.Inflow, loop) {
			l.watched[sensor] = append(l.watched[sensor], s.Index)
		}
	}
}

func readSite(node *document.Node, settings *metering.Settings) *metering.Site {
	section, prior := node.Get("section"), node.Get("prior")
	s := &metering.Site{
		Settings: settings, ID: node.Get("id").Text(), Partition: node.Get("dmPartition").Text(), Junction: node.Get("junctionId").Int(),
		Storage:    positive(node.Get("storage")),
		Section:    estimate.Section{Length: positive(section.Get("lengthKm")), JamDensity: positive(prior.Get("jamDensity"))},
		EndsAtRamp: section.Get("position").Text() == "upstream",
		Prior:      estimate.Prior{Capacity: positive(prior.Get("capacity")), CriticalDensity: positive(prior.Get("criticalDensity"))},
	}
	s.Location = cmp.Or(node.Get("location").Text(), s.ID)
	loop := func(at *document.Node) int {
		if !slices.Contains(s.Sensors, at.Text()) {
			s.Sensors = append(s.Sensors, at.Text())
		}
		return slices.Index(s.Sensors, at.Text())
	}
	counted := map[string]bool{}
	flows := func(list *document.Node) (loops []int) {
		for _, at := range list.Each() {
			if counted[at.Text()] {
				at.Errorf("the section counts %s twice", document.Quote(at.Text()))
			}
			counted[at.Text()], loops = true, append(loops, loop(at))
		}
		if len(loops) == 0 && list.Present() && !list.Faulty() {
			list.Errorf("%s needs at least one loop", list.Key())
		}
		return loops
	}
	s.Inflow, s.Outflow, s.Density = flows(section.Get("inflow")), flows(section.Get("outflow")), loop(section.Get("density"))
	s.Queue, s.Passage = loop(node.Get("queueSensor")), loop(node.Get("passageSensor"))
	if !node.Faulty() {
		checkSite(node, s)
	}
	return s
}

const longestSection = 20 // km

func checkSite(node *document.Node, s *metering.Site) {
	switch critical := node.Get("prior").Get("criticalDensity"); {
	case s.Prior.CriticalDensity >= s.JamDensity:
		critical.Errorf("the critical density must be below the jam density")
	case s.Prior.CriticalDensity*estimate.MaxJamRatio < s.JamDensity:
		critical.Errorf("this is under 1/%d of the jam density; both are vehicles a kilometre, over all lanes", estimate.MaxJamRatio)
	}
	if s.Queue == s.Passage {
		node.Get("queueSensor").Errorf("the queue is what passes one loop and not yet the other, so this cannot be the passageSensor")
	}
	if s.Density == s.Queue || s.Density == s.Passage {
		node.Get("section").Get("density").Errorf("this loop is on the ramp; the density is that of the main road")
	}
	if s.Length > longestSection {
		node.Get("section").Get("lengthKm").Warnf("a section of %g km is too long to show what its merge does; is this in metres?", s.Length)
	}
	switch inflow, merges := node.Get("section").Get("inflow"), slices.Contains(s.Inflow, s.Passage); {
	case !merges && !s.EndsAtRamp:
		inflow.Warnf("a section that contains the merge should count the passageSensor %s among its inflow", document.Quote(s.Sensors[s.Passage]))
	case merges && s.EndsAtRamp:
		inflow.Errorf("a section that ends at the ramp does not have its traffic, so it cannot count the passageSensor")
	}
}
