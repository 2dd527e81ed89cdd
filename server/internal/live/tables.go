package live

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/wire"
)

// tableMark is what the state has of a table's last change.
type tableMark struct {
	At    int64  `json:"at"`
	Actor string `json:"actor,omitempty"`
	// File is a hash of the rows that last came from a file.
	File string `json:"file,omitempty"`
}

// TableEdit is a change of a table, and where it comes from.
type TableEdit struct {
	Change          *table.Change
	Author, Comment string
	// FromFile marks rows that the server's operator gave. They change nothing if they
	// are those that last came from a file, so that a restart does not undo an edit.
	FromFile bool
}

// Table is a table as it stands.
type Table struct {
	*table.Contents
	// Changed is zero while the table has only ever had the rows that the rules list.
	Changed   time.Time
	ChangedBy string
}

// Tables returns the network's tables after all that was acknowledged, in the order of the rules.
func (n *Network) Tables() []Table {
	v := n.view.Load()
	var tables []Table
	for _, contents := range v.tables.All() {
		tables = append(tables, v.describeTable(contents))
	}
	return tables
}

// Table returns one of Tables. Its error is a NoTableError.
func (n *Network) Table(name string) (Table, error) { return n.view.Load().findTable(name) }

// NoTableError refuses a call on a table that the rules do not declare.
type NoTableError struct{ error }

func (s *state) findTable(name string) (Table, error) {
	contents, err := s.tables.Find(name)
	if err != nil {
		return Table{}, NoTableError{err}
	}
	return s.describeTable(contents), nil
}

func (s *state) describeTable(contents *table.Contents) Table {
	mark, changed := s.TableMarks[contents.Name]
	if !changed {
		return Table{Contents: contents}
	}
	return Table{contents, time.UnixMilli(mark.At), mark.Actor}
}

// ChangeTable returns the table once the change is on disk and applied. A network that is stopped takes it too.
func (n *Network) ChangeTable(ctx context.Context, edit TableEdit) (Table, error) {
	e := &entry{Kind: kindTable, Actor: edit.Author, Comment: edit.Comment, FromFile: edit.FromFile, body: edit.Change.Bytes()}
	if v := n.view.Load(); edit.FromFile && v.TableMarks[edit.Change.Table].File == hashOfRows(e) {
		return v.findTable(edit.Change.Table)
	}
	r := newRequest(e)
	r.prepared = &preparation{table: edit.Change}
	out, err := n.submit(ctx, r)
	if err != nil {
		return Table{}, err
	}
	n.log.Info("changed a table", "table", out.table.Name, "rows", out.table.Len(), "author", edit.Author)
	return out.table, nil
}

func hashOfRows(e *entry) string { return fmt.Sprintf("%x", sha256.Sum256(e.body)) }

func (m *machine) changeTable(e *entry, p *preparation, out *outcome) error {
	if p == nil {
		change, err := table.ReadChange(e.body)
		if err != nil {
			return fmt.Errorf("%w: entry %d of the journal: %w", errInterrupted, e.position, err)
		}
		p = &preparation{table: change}
	}
	var next *table.Set
	before, refusal := m.findTable(p.table.Table)
	if refusal == nil {
		next, refusal = m.tables.Apply(p.table)
	}
	if out.refusal = refusal; refusal != nil {
		return nil //nolint:nilerr // A refusal is an outcome, and no failure of the network.
	}
	// Timers that were due before the change read the old rows.
	if err := m.keepUp(); err != nil {
		return err
	}
	mark := tableMark{e.At, e.Actor, m.TableMarks[before.Name].File}
	if e.FromFile {
		mark.File = hashOfRows(e)
	}
	// Views share the old map.
	marks := map[string]tableMark{}
	maps.Copy(marks, m.TableMarks)
	marks[before.Name] = mark
	m.tables, m.TableMarks = next, marks
	m.lendTables()
	out.table = m.describeTable(next.All()[before.Index])
	m.audit(e, out, "change table", summarise(p.table, before.Len(), out.table.Len(), e.Comment))
	return nil
}

// summarise is for the audit trail, and so has no value from a row.
func summarise(change *table.Change, before, after int, comment string) string {
	what := fmt.Sprintf("put %d, remove %d", len(change.Put), len(change.Remove))
	if change.Replace {
		what = "replace all"
	}
	if comment != "" {
		comment = "; " + comment
	}
	return fmt.Sprintf("%s: %s; rows from %d to %d%s", change.Table, what, before, after, comment)
}

// lendTables gives the engine the machine's tables, which outlive it.
func (m *machine) lendTables() {
	if m.engine != nil {
		m.engine.SetTables((*epn.Tables)(m.tables))
	}
}

// carryTables fits the tables to the rules that an entry has just brought in.
func (m *machine) carryTables(e *entry, out *outcome) {
	var losses []table.Loss
	m.tables, losses = m.tables.For(m.rules.Model().Tables)
	m.TableMarks = maps.Clone(m.TableMarks)
	for _, loss := range losses {
		if m.audit(e, out, "change table", loss.Table+" "+loss.What); loss.Reset {
			delete(m.TableMarks, loss.Table)
		}
	}
}

// snapshotBody is the engine's snapshot, which has the tables, or without an engine the tables alone.
func (m *machine) snapshotBody() []byte {
	if m.engine != nil {
		return m.engine.Snapshot()
	}
	var w wire.Writer
	m.tables.Save(&w)
	return w.Bytes
}

func (m *machine) restoreBody(body []byte) (err error) {
	if m.adjust(); m.unavailable() != nil {
		m.tables, err = table.Load(&wire.Reader{Bytes: body}, m.rules.Model().Tables)
		return err
	}
	if m.partitioned {
		err = m.partitions.Load(m.Position)
	} else if m.partitions != nil {
		body, err = m.partitions.Join(m.running, m.Position, body)
	}
	if err != nil {
		return err
	}
	options := m.options(m.rules)
	options.Backstage.Losses = m.Losses
	if m.engine, err = engine.Restore(m.running, body, options); err == nil {
		m.tables = (*table.Set)(m.engine.Tables())
	}
	return err
}
