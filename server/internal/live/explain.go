package live

import (
	"context"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/explain"
)

// ExplainAlert lists the events behind the derived event at a cursor.
func (n *Network) ExplainAlert(ctx context.Context, cursor int64, options explain.Options) (*explain.Tree, error) {
	return n.past(ctx).explainAlert(cursor, options)
}

func (p *past) explainAlert(cursor int64, options explain.Options) (*explain.Tree, error) {
	stored, err := p.network.derivedAt(p.ctx, cursor)
	if err != nil {
		return nil, err
	}
	p.cursor, options.Network = cursor, p.now.rules.Model()
	tree, err := explain.Alert(p, leadOf(stored), options)
	if tree != nil {
		tree.Cursor = cursor
	}
	return tree, err
}

// KeyQuestion asks what a rule did with a key's events.
type KeyQuestion struct {
	Agent string
	Key   explain.Selector
	// Cursor, unless it is 0, is that of a derived event, which gives the Key and the defaults of Agent and To.
	Cursor   int64
	From, To *int64
}

// A key's explanation looks back over two of the rule's windows, and no less than this, unless it is told otherwise.
const (
	leastLookBack     = int64(time.Hour / time.Millisecond)
	unboundedLookBack = 24 * leastLookBack
)

// ExplainKey answers a KeyQuestion.
func (n *Network) ExplainKey(ctx context.Context, q KeyQuestion, options explain.Options) (*explain.Story, error) {
	return n.past(ctx).explainKey(q, options)
}

func (p *past) explainKey(q KeyQuestion, options explain.Options) (*explain.Story, error) {
	options.Network = p.now.rules.Model()
	question := explain.Question{Key: q.Key, To: max(p.now.At, p.now.Latest.Time)}
	if p.now.Clock.Set {
		question.To = p.now.Clock.Time
	} else if p.now.rules.OnEventClock() && p.now.Latest.Set {
		question.To = p.now.Latest.Time
	}
	if q.Cursor > 0 {
		tree, err := p.explainAlert(q.Cursor, explain.Options{Limit: 1, Shallow: true})
		if err != nil {
			return nil, err
		}
		if question.Key, question.To = tree.Key(), int64(tree.Alert.Time); q.Agent == "" {
			q.Agent = tree.Alert.Derivation.Agent
		}
	} else if p.now.rules.OnEventClock() {
		p.floor = p.now.Run.Entry
	}
	var err error
	if question.Rule, err = explain.FindRule(options.Network, q.Agent); err != nil {
		return nil, err
	}
	if q.To != nil {
		question.To = *q.To
	}
	switch reach := question.Rule.Reach(); {
	case q.From != nil:
		question.From = *q.From
	case reach == agent.Never:
		question.From = question.To - unboundedLookBack
	default:
		question.From = question.To - max(leastLookBack, 2*reach)
	}
	question.From, p.telling = max(question.From, event.MinDate), true
	return explain.Key(p, question, options)
}

// OpenWindows asks the live engine, between two entries, what is open for a key.
func (n *Network) OpenWindows(key explain.Selector, options explain.Options) (*explain.Windows, error) {
	n.working.Lock()
	defer n.working.Unlock()
	if options.Network = n.machine.rules.Model(); n.machine.engine == nil {
		return explain.OpenWindows(nil, key, options)
	}
	return explain.OpenWindows(backstage.Of(n.machine.engine), key, options)
}
