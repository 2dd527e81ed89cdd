package live

import (
	"slices"

	"github.com/portent-cep/portent/server/internal/store"
)

// outbound is the part of a feed that lets an Outlet's messages be sent before they are stored, and then never
// be stored. That is safe, since their causes are in the journal and a replay gives them the same places.
type outbound struct {
	// messages are neither sent nor stored. Until they are stored, their cursors count from the network's opening.
	messages []store.Message
	// The cursors of the last that was added, taken by a commit, and sent.
	added, taken, sent int64
	more               signal
}

func (o *outbound) add(messages []store.Message) {
	for i := range messages {
		if m := &messages[i]; m.Consumer == OutboxConsumer {
			o.added++
			m.Cursor = o.added
			o.messages = append(o.messages, *m)
			o.more.raise()
		}
	}
}

// take returns those of the pending messages that still need storing.
func (o *outbound) take(pending []store.Message) []store.Message {
	o.taken = o.added
	return slices.DeleteFunc(pending, func(m store.Message) bool { return m.Consumer == OutboxConsumer && m.Cursor <= o.sent })
}

func (o *outbound) forget(through int64) {
	o.messages = slices.DeleteFunc(o.messages, func(m store.Message) bool { return m.Cursor <= through })
}

// Outbound returns the Outlet's messages that are neither stored nor sent, and a channel that is closed when there are more.
// The store, if it is asked afterwards, has all the earlier ones that are unsent, and may have some of these and later ones.
func (n *Network) Outbound() ([]store.Message, <-chan struct{}) {
	f := n.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.outbound.messages), f.outbound.more.next()
}

// Sent says that the messages of Outbound up to a cursor need not be stored.
func (n *Network) Sent(through int64) {
	f := n.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outbound.sent = through
	f.outbound.forget(through)
}
