package agents

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

// contiguity says which events may be passed over on the way to a step.
type contiguity uint8

const (
	strictly contiguity = iota
	tillNext
	tillAny
)

var contiguityNames = []string{strictly: "Strict", tillNext: "Next", tillAny: "Any"}

// resumption says which partial matches outlive a match.
type resumption uint8

const (
	pastLast resumption = iota
	pastFirst
	atFirstOf
	atLastOf
	everywhere
)

var resumptionNames = []string{pastLast: "PastLast", pastFirst: "PastFirst", atFirstOf: "AtFirstOf", atLastOf: "AtLastOf", everywhere: "Everywhere"}

// The outcomes of a Pattern.
const (
	onMatch = iota
	onTimeout
)

var patternOutcomes = []string{onMatch: "Match", onTimeout: "Timeout"}

const (
	// maxSteps lets a set of steps, and the pattern's end, fit one word.
	maxSteps    = 30
	maxBranches = 16
	maxTimes    = 1_000_000
)

var patternKind = &agent.Kind{
	Name: "Pattern",
	Doc: "Matches a key's events against steps that may repeat, be optional, offer alternatives or forbid an event. " +
		"Derived events read each step by its name; see [Patterns](patterns.md).",
	SelfTimed: true,
	Outcomes:  patternOutcomes,
	Fields: []document.Field{
		{Name: "steps", Form: document.List, Required: true, Min: 1, Max: maxSteps, Doc: "The steps, in order.", Fields: stepFields, Misplaced: misplacedInStep},
		{
			Name: "unless", Form: document.List, Max: maxBranches, Fields: probeFields,
			Doc: "Events that end a partial match wherever it stands.",
		},
		{
			Name: "within", Form: document.Duration, Min: 1, Max: model.MaxDuration,
			Doc: "How long a match may take from its first event. An event exactly this much later is too late.",
		},
		{
			Name: "contiguity", Form: document.Choice, Choices: contiguityNames, Default: "Next",
			Doc: "Which event a step takes: only the one straight after, the next that fits, or any later one that fits.",
		},
		{
			Name: "resume", Form: document.Choice, Choices: resumptionNames, Default: "PastLast",
			Doc: "Where matching goes on after a match, and so which other partial matches are given up.",
		},
		{Name: "resumeAt", Doc: "The step that `AtFirstOf` or `AtLastOf` means."},
		patternVariablesField,
		{
			Name: "timeouts", Form: document.Choice, Choices: []string{"Longest", "Every"}, Default: "Longest",
			Doc: "Which of the partial matches that began with one event are reported when their time is up.",
		},
		{
			Name: "maxPartialMatches", Form: document.Integer, Min: 1, Max: 1_000_000, Default: "1000",
			Doc: "The most partial matches that one key keeps. Beyond it the oldest are dropped, and the rule reports a limit.",
		},
	},
	Build: newPatternLogic,
}

const conditionAdvice = `write it as "condition"`

// misplacedInStep has the words of other pattern languages.
var misplacedInStep = map[string]string{
	"where": conditionAdvice, "filter": conditionAdvice, "filterExpression": conditionAdvice,
	"oneOrMore": `write "times": "1+"`, "timesOrMore": `write "times", as in "3+"`, "repeat": `write it as "times"`, "count": `write it as "times"`,
	"consecutive": `write "repeatContiguity": "Strict"`, "allowCombinations": `write "repeatContiguity": "Any"`,
	"within": `only the whole rule has one; for one step, compare its OccurrenceTime with an earlier step's in the "condition"`,
}

var (
	stepName    = document.Field{Name: "name", Doc: "The name by which expressions read what it took. The default is the operand's."}
	probeFields = []document.Field{
		{Name: "event", Vital: true, Doc: "The operand. It may be left out if the rule has only one."},
		{Name: "condition", Form: document.Expression, Vital: true, Doc: "What the event must meet."},
	}
	branchFields = slices.Concat([]document.Field{stepName}, probeFields)
	stepFields   = slices.Concat(branchFields, []document.Field{
		{
			Name: "anyOf", Form: document.List, Vital: true, Max: maxBranches, Fields: branchFields,
			Doc: "Alternatives in place of `event` and `condition`, each with those two and a `name`. An event goes to the first that it fits.",
		},
		{Name: "not", Doc: "An operand in place of `event`. Such an event must not come between the steps on either side."},
		{Name: "times", Doc: "How many events the step takes: `3`, `\"2-4\"`, `\"5+\"` or `\"0+\"`. The default is 1."},
		{Name: "optional", Form: document.Boolean, Default: "false", Doc: "Lets the step be skipped."},
		{Name: "greedy", Form: document.Boolean, Default: "false", Doc: "Keeps a match from moving on without an event that this step can take."},
		{
			Name: "until", Form: document.Object, Fields: probeFields,
			Doc: "An `event`, by default the step's own, and a `condition`. Such an event stops the repetition and is not part of it.",
		},
		{
			Name: "contiguity", Form: document.Choice, Choices: contiguityNames,
			Doc: "How the step's first event follows the step before. The default is the rule's, and for a `not` it is `Next`.",
		},
		{
			Name: "repeatContiguity", Form: document.Choice, Choices: contiguityNames,
			Doc: "How each further event of the step follows the one before. The default is the rule's `contiguity`.",
		},
	})
)
