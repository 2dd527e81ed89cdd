package backtest

import "slices"

// likeness is what two alerts share if one way of pairing takes them for the same.
type likeness struct {
	mark  mark
	rule  string
	input uint64
}

// ways are tried in turn on the alerts of an instant, the surest first.
var ways = []func(*alert) (like likeness, applies bool){
	func(a *alert) (likeness, bool) { return likeness{mark: a.content, rule: a.rule}, true },
	func(a *alert) (likeness, bool) { return likeness{mark: a.content}, true },
	func(a *alert) (likeness, bool) { return likeness{mark: a.id}, true },
	func(a *alert) (likeness, bool) { return likeness{mark: a.subject, input: a.input}, a.input > 0 },
	func(a *alert) (likeness, bool) { return likeness{mark: a.subject}, a.keyed },
}

// pair counts the pairs among the alerts of one instant, and returns the rest.
func pair(alerts [2][]*alert, t *tally) [2][]*alert {
	for _, way := range ways {
		if len(alerts[before]) == 0 || len(alerts[after]) == 0 {
			break
		}
		waiting := map[likeness][]*alert{}
		for _, a := range alerts[before] {
			if like, applies := way(a); applies {
				waiting[like] = append(waiting[like], a)
			}
		}
		for _, a := range alerts[after] {
			if like, applies := way(a); applies && len(waiting[like]) > 0 {
				partner := waiting[like][0]
				waiting[like], a.paired, partner.paired = waiting[like][1:], true, true
				t.same(partner, a)
			}
		}
		for side := range alerts {
			alerts[side] = slices.DeleteFunc(alerts[side], func(a *alert) bool { return a.paired })
		}
	}
	return alerts
}

// pool keeps the alerts that had no partner at their instant, for as long as one may still come.
type pool struct {
	tally    *tally
	patience int64
	// queue is in order of time, and so is each list in waiting.
	queue      []*alert
	waiting    [2]map[mark][]*alert
	overflowed bool
}

const maxWaiting = 100_000

func newPool(t *tally, reach int64) *pool {
	return &pool{tally: t, patience: min(reach, LongestReach), waiting: [2]map[mark][]*alert{{}, {}}}
}

func (a *alert) marks() []mark {
	if a.keyed {
		return []mark{a.content, a.id, a.subject}
	}
	return []mark{a.content, a.id}
}

func (p *pool) add(a *alert) {
	p.drain(a.time - p.patience)
	for _, m := range a.marks() {
		partner := p.first(1-a.side, m)
		if partner == nil {
			continue
		}
		partner.paired = true
		var both [2]*alert
		if both[a.side], both[partner.side] = a, partner; m == a.subject && a.time != partner.time {
			p.tally.moved(both[before], both[after])
		} else {
			p.tally.same(both[before], both[after])
		}
		return
	}
	// The engine's own event would keep its neighbours alive.
	a.event = a.event.Clone()
	p.queue = append(p.queue, a)
	for _, m := range a.marks() {
		p.waiting[a.side][m] = append(p.waiting[a.side][m], a)
	}
	if len(p.queue) > maxWaiting {
		p.overflowed = p.overflowed || p.queue[0].keyed && !p.queue[0].paired
		p.release()
	}
}

// first returns the oldest alert with a mark that is still alone, and forgets those before it.
func (p *pool) first(side int, m mark) *alert {
	list := p.waiting[side][m]
	for len(list) > 0 && list[0].paired {
		list[0], list = nil, list[1:]
	}
	if len(list) == 0 {
		delete(p.waiting[side], m)
		return nil
	}
	p.waiting[side][m] = list
	return list[0]
}

// drain gives up on the alerts before a time.
func (p *pool) drain(until int64) {
	for len(p.queue) > 0 && p.queue[0].time < until {
		p.release()
	}
}

func (p *pool) release() {
	a := p.queue[0]
	if p.queue[0], p.queue = nil, p.queue[1:]; !a.paired {
		p.tally.alone(a)
	}
	a.paired = true
	for _, m := range a.marks() {
		p.first(a.side, m)
	}
}
