package live

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/server/internal/store"
)

// listener is a consumer, "all", of every A and Out. Its function, if set, runs on the live machine before each message.
type listener func(*epn.Event)

func (listener) Types() []string { return []string{"A", "Out"} }

func (l listener) Messages(messages []store.Message, e *epn.Event) []store.Message {
	if l != nil {
		l(e)
	}
	k, _ := e.Get("k")
	id, _ := e.Get("EventId")
	return append(messages, store.Message{Consumer: "all", Payload: fmt.Append(nil, e.Name(), " ", k, " ", id)})
}

func (r *rig) listen(l listener) { r.config.Consumers = func(*Rules) Consumers { return l } }

// onLoad calls a function whenever a rule is loaded, as the making of a snapshot does.
func (r *rig) onLoad(hook func()) {
	kinds := slices.Clone(agent.Table(agents.Builtin()).Kinds())
	for i, kind := range kinds {
		hooked := *kind
		hooked.Build = func(draft *agent.Draft) agent.Logic {
			hook()
			return kind.Build(draft)
		}
		kinds[i] = &hooked
	}
	r.config.Kinds = []epn.Kinds{epn.Kinds(agent.NewTable(kinds...))}
}

// blockJournal makes the next write fail, as on a full disk, until free. It needs a SegmentSize of 1.
func (r *rig) blockJournal() (free func()) {
	n := r.main()
	next := filepath.Join(n.files().JournalPath(), fmt.Sprintf("%020d.journal", n.Status().Position+1))
	must(r.t, os.Mkdir(next, 0o700))
	return func() { must(r.t, os.Remove(next)) }
}

// snapshots lists the files of every network's, oldest first.
func (r *rig) snapshots() []string {
	paths, err := filepath.Glob(filepath.Join(r.dir, "networks", "*", "snapshots", "*.snapshot"))
	must(r.t, err)
	return paths
}
