package expression

import "github.com/portent-cep/portent/internal/event"

// These are the only functions that look inside an event, which is what lets Reads
// name the attributes of a whole group that matter.
var participantFunctions = []*function{
	{
		signature: "GetAttribute(e event, name string) any", doc: "An attribute of one participant, or null if it has none of that name.",
		example: "GetAttribute(ArrayGet(trend.participants, 0), 'speed')", gives: "80.0",
		run:     func(in call) (event.Value, error) { return attributeNamed(in.args[0].Record(), in.text(1)), nil },
		special: noteAttribute,
	},
	{
		signature: "ToArray(events array, name string) any", alias: "ArrayAttributes", doc: "`GetAttribute` of each participant.",
		example: "ToArray(trend.participants, 'speed')", gives: "[80.0, 55.0, 30.0]",
		run: func(in call) (event.Value, error) {
			values := make([]event.Value, len(in.array(0)))
			for i, v := range in.array(0) {
				if v.Kind() != event.Record {
					return fail(mismatch{v.Kind(), "an event"})
				}
				values[i] = attributeNamed(v.Record(), in.text(1))
			}
			return event.ArrayValue(values), in.env.spend(weight(values))
		},
		special: noteAttribute,
	},
}

func attributeNamed(e *event.Event, name string) event.Value {
	if slot, ok := e.Type().Slot(name); ok {
		return e.Get(slot)
	}
	return event.NullValue()
}

func noteAttribute(c *compiler, _ *callee, _ *term, args []*term) {
	name := AnyAttribute
	if args[1].isConstant() {
		name = args[1].constant.String()
	}
	if problem := c.readInside(name); problem != "" {
		c.warnf(args[1].at, "this gives null: %s", problem)
	}
}
