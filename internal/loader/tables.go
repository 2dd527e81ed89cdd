package loader

import (
	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

const (
	maxTables  = 1000
	maxColumns = 200
	// maxElements bounds an array in an inline row.
	maxElements = 10_000
)

var tablesField = document.Field{
	Name: "tables", Form: document.List, Vital: true, Max: maxTables, Noun: "table",
	Doc: "Look-up tables and lists, which `Lookup` and `InTable` read.",
	Fields: annotated(
		named("The table's name."),
		document.Field{Name: "key", Vital: true, Doc: "The column by which a row is found. A table of one column needs none."},
		document.Field{Name: "columns", Form: document.List, Required: true, Min: 1, Max: maxColumns, Doc: "The columns, the key among them.", Fields: columnFields},
		document.Field{
			Name: "rows", Form: document.List, Vital: true, Doc: "The table's first contents, as an object for each row.",
			Others: &document.Field{Many: true, Max: maxElements, Doc: "The value in the column of that name."},
		},
	),
}

var columnFields = annotated(
	named("The column's name."),
	document.Field{
		Name: "type", Form: document.Choice, Required: true, Choices: []string{"Integer", "Long", "Float", "Double", "Boolean", "String", "Date"},
		Doc: "As for an attribute.",
	},
	document.Field{Name: "dimension", Form: document.Integer, Max: 1, Default: "0", Doc: "1 for an array."},
	document.Field{Name: "defaultValue", Form: document.Expression, Doc: "A constant, such as `2.5` or `'none'`, for rows that have no value here."},
	document.Field{Name: "required", Form: document.Boolean, Default: "false", Doc: "Refuses a row that has no value here."},
	document.Field{Name: "sensitive", Form: document.Boolean, Default: "false", Doc: "Masks the column's values in listings, exports and messages."},
)

func (l *loader) readTables(list *document.Node) {
	names := newNamespace[bool]("table")
	for _, node := range names.declarations(list) {
		t := &table.Table{Name: node.Get("name").Text(), Index: len(l.network.Tables), Zone: l.network.Time.Zone}
		l.readColumns(t, node.Get("columns"))
		if l.readTableKey(t, node); node.Faulty() || len(t.Columns) == 0 {
			l.tablesUnknown = true
			continue
		}
		node.WarnOfSlips()
		if t.Inline = t.Holding(readRows(t, node.Get("rows"))); names.declare(node.Get("name"), true) {
			l.network.Tables = append(l.network.Tables, t)
		}
	}
	l.tablesUnknown = l.tablesUnknown || names.partial
}

func (l *loader) readColumns(t *table.Table, list *document.Node) {
	names := newNamespace[bool]("column of this table")
	for _, node := range list.Items() {
		column := event.Attribute{
			Name: node.Get("name").Text(), Kind: attributeKinds[node.Get("type").Text()], Dimension: int(node.Get("dimension").Int()),
			Required: node.Get("required").Bool(), Sensitive: node.Get("sensitive").Bool(),
		}
		if !node.Faulty() {
			column.Default = l.readDefault(node.Get("defaultValue"), &column)
		}
		if names.declare(node.Get("name"), true) {
			t.Columns = append(t.Columns, column)
		}
	}
}

func (l *loader) readTableKey(t *table.Table, node *document.Node) {
	key := node.Get("key")
	if len(t.Columns) == 0 || !wellNamed(node.Get("columns")) || key.Rejected() {
		return
	}
	var err error
	if key.Present() {
		t.Key, err = t.Column(key.Text())
	}
	switch {
	case err != nil:
		key.Errorf("%v", err)
	case !key.Present() && len(t.Columns) > 1:
		node.Errorf(`a table of several columns needs a "key", such as %s`, document.Quote(t.Columns[0].Name))
	case t.KeyColumn().Dimension > 0:
		node.Errorf("the key %s is an array, and must be a single value", document.Quote(t.KeyColumn().Name))
	}
}

func readRows(t *table.Table, list *document.Node) (rows []table.Row) {
	decoder := t.NewDecoder(false)
	for _, node := range list.Items() {
		row := make(table.Row, len(t.Columns))
		for _, cell := range node.Others() {
			if i, err := t.Column(cell.Key()); err != nil {
				cell.KeyErrorf("%v", err)
			} else if cell.Present() {
				row[i] = readCell(decoder, &t.Columns[i], cell)
			}
		}
		if node.Faulty() {
			continue
		}
		if err := t.Complete(row); err != nil {
			node.Errorf("%v", err)
			continue
		}
		rows = append(rows, row)
	}
	return rows
}

func readCell(decoder *codec.Decoder, column *event.Attribute, cell *document.Node) event.Value {
	if column.Sensitive {
		cell.Conceal()
	}
	element := *column
	element.Dimension = 0
	var values []event.Value
	for _, item := range cell.Each() {
		v, err := decoder.Value(&element, codec.AppendQuoted(nil, item.Text()))
		if err != nil {
			item.Errorf("%v", err)
		}
		values = append(values, v.Clone())
	}
	switch {
	case column.Dimension > 0:
		return event.ArrayValue(values)
	case len(values) != 1:
		cell.Errorf(`%s holds a single value; give the column "dimension": 1 for an array`, document.Quote(column.Name))
		return event.Value{}
	}
	return values[0]
}
