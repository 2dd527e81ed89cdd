package live

import "time"

// Now is the network's time. Unlike the engine's, which moves only when something
// is due, it runs on through a quiet spell as a tick would have it.
func (n *Network) Now() time.Time {
	n.ticker.mu.Lock()
	s := n.ticker.schedule
	n.ticker.mu.Unlock()
	rules := n.Rules()
	if !rules.OnEventClock() || s.now.IsZero() {
		return time.Now()
	}
	if idle := rules.Model().Time.Idle; idle > 0 && !s.stood.IsZero() {
		return time.UnixMilli(max(s.now.UnixMilli(), s.stood.UnixMilli()+time.Since(s.quietSince).Milliseconds()-idle))
	}
	return s.now
}
