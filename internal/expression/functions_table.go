package expression

import (
	"fmt"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

// A table changes while rules run, so these count as reading the clock: nothing may
// work their results out ahead, or keep them.
var tableFunctions = []*function{
	{
		signature: "InTable(table string, key any?) boolean", doc: "Whether the [table](tables.md) has a row with that key.",
		example: "InTable('Sensors', 4078)", gives: "true",
		clock: true, special: prepareInTable,
	},
	{
		signature: "Lookup(table string, key any?, column string, [default any?]) any",
		doc:       "The value in that row and column, of the column's type. Without a row or a value, the default or null.",
		example:   "Lookup('Sensors', 4078, 'lane')", gives: "'slow'",
		clock: true, special: prepareLookup,
	},
}

func prepareInTable(c *compiler, k *callee, t *term, args []*term) {
	in := c.table(args[0], args[1])
	if in == nil {
		return
	}
	index, key := in.Index, c.operand(args[1])
	k.run = func(in call) (event.Value, error) { return boolean(in.env.Tables[index].Row(in.args[1]) != nil) }
	if !c.general {
		*t = *testTerm(t.at, func(env *Env) (bool, error) {
			row, err := key.rowIn(env, index)
			return row != nil, err
		})
	}
}

func prepareLookup(c *compiler, k *callee, t *term, args []*term) {
	in := c.table(args[0], args[1])
	name, written := c.writtenName(args[2], "column")
	if in == nil || !written {
		return
	}
	position, err := in.Column(name)
	if err != nil {
		c.errorf(args[2].at, "%v", err)
		return
	}
	index, column := in.Index, &in.Columns[position]
	c.noteColumn(column)
	t.typ = valueType{column.Kind, column.Dimension}
	k.run = func(in call) (event.Value, error) {
		if v := cell(in.env.Tables[index].Row(in.args[1]), position); len(in.args) < 4 || !v.Is(event.Null) {
			return v, nil
		}
		return column.Convert(in.args[3], in.zone)
	}
	otherwise := event.NullValue()
	if len(args) == 4 {
		otherwise = c.constantDefault(column, args[3])
	}
	if key := c.operand(args[1]); !c.general && !otherwise.IsAbsent() {
		t.eval = func(env *Env) (event.Value, error) {
			row, err := key.rowIn(env, index)
			if v := cell(row, position); err != nil || !v.Is(event.Null) {
				return v, err
			}
			return otherwise, nil
		}
	}
}

func cell(row table.Row, position int) event.Value {
	if row == nil {
		return event.NullValue()
	}
	return row[position]
}

// rowIn looks the operand up in one of env's tables.
func (o *operand) rowIn(env *Env, index int) (_ table.Row, err error) {
	key := o.atHand(env)
	if key.IsAbsent() {
		if key, err = o.eval(env); err != nil {
			return nil, err
		}
	}
	return env.Tables[index].Row(key), nil
}

// table returns nil after an error.
func (c *compiler) table(name, key *term) *table.Table {
	if c.scope.NoTables != "" {
		c.errorf(name.at, "%s cannot read a table", c.scope.NoTables)
		return nil
	}
	text, written := c.writtenName(name, "table")
	if !written {
		return nil
	}
	t, err := table.Find(c.scope.Tables, text)
	if err != nil {
		c.errorf(name.at, "%v", err)
		return nil
	}
	if key.typ.dimension > 0 {
		c.warnf(key.at, "this finds no row: a key is a single value, and this is an array")
	}
	c.noteColumn(t.KeyColumn())
	return t
}

func (c *compiler) writtenName(t *term, of string) (string, bool) {
	if t.constant.Kind() != event.String {
		c.errorf(t.at, "write the %s's name here, in quotes", of)
		return "", false
	}
	return t.constant.Str(), true
}

// noteColumn makes a column's type part of the expression's meaning.
func (c *compiler) noteColumn(column *event.Attribute) {
	c.columns += fmt.Sprintf(" column %s %d", column.Kind, column.Dimension)
}

// constantDefault returns Absent unless the default is known at load.
func (c *compiler) constantDefault(column *event.Attribute, t *term) event.Value {
	if !t.isConstant() {
		return event.Value{}
	}
	v, err := column.Convert(t.constant, c.zone)
	if err != nil || v.Is(event.Int) && t.constant.Is(event.Double) && float64(v.Int()) != t.constant.Double() {
		c.errorf(t.at, "the default must fit the column %s, which is declared %s", column.Name, column.Kind)
	}
	return v
}
