package loader

import "github.com/portent-cep/portent/internal/document"

// Advice on fields that go by another name in some object.
var (
	misplacedInRule = map[string]string{
		"condition":            `write it as an operand's "filterExpression", the rule's "assertion" or a derived event's "condition"`,
		"segmentation":         keyAdvice,
		"segmentationContexts": keyAdvice,
		"groupBy":              keyAdvice,
		"partitionBy":          keyAdvice,
		"keyBy":                keyAdvice,
		"having":               `write it as an Aggregate rule's "assertion"`,
	}
	misplacedInOperand    = calledHere("filterExpression", "condition", "assertion", "expression", "where")
	misplacedInTrigger    = calledHere("condition", "filterExpression", "assertion", "expression")
	misplacedInDerivation = map[string]string{
		"filterExpression": `write it as "condition"`, "assertion": `write it as "condition"`, "attributes": `write it as "expressions"`,
	}
)

const keyAdvice = `to split a rule by a key, give it a "key", or name a composite as its "context"`

func calledHere(field string, others ...string) map[string]string {
	advice := map[string]string{}
	for _, name := range others {
		advice[name] = "write it as " + document.Quote(field)
	}
	return advice
}

func advised(f document.Field, misplaced map[string]string) document.Field {
	f.Misplaced = misplaced
	return f
}

// warnOfTimedCondition takes an initiator or a terminator.
func warnOfTimedCondition(node *document.Node) {
	if stray := node.Unread("condition"); stray != nil && !node.Faulty() {
		stray.KeyWarnf(`"condition" is ignored here; only an Event initiator or terminator has one`)
	}
}
