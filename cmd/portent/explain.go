package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/replay"
)

// explainer has the flags of `portent explain`.
type explainer struct {
	cmd          *cobra.Command
	input        replay.Options
	tables       tableFlag
	options      explain.Options
	agent, alert string
	key          []string
	asJSON       bool
}

func newExplainCommand() *cobra.Command {
	e := &explainer{}
	e.cmd = &cobra.Command{
		Use:   "explain RULES INPUT... (--agent NAME [--key VALUE] | --alert ID)",
		Short: "Say why a rule fired, or why it did not",
		Long: `With --agent and --key, say what that rule did with each of that key's events, and how things stand at the end.
With --alert, list the events behind a derived event, through chains of rules, down to the input.

The inputs are read as by "portent run". Sensitive values are masked without --reveal.`,
		Example: `  portent explain rules.json events.jsonl --agent RisingAmounts --key 4000123412341234
  portent explain rules.json events.jsonl --agent Jam --key road=A1 --key lane=2
  portent explain rules.json events.jsonl --alert 6f1d2c9e-0b7a-8c55-9e1f-3a4b5c6d7e8f`,
		RunE: func(_ *cobra.Command, args []string) error { return e.run(args) },
	}
	flags := e.cmd.Flags()
	flags.StringVar(&e.agent, "agent", "", "the `name` of the rule")
	flags.StringArrayVar(&e.key, "key", nil, "the key's `value`; repeat it for each part, or write NAME=VALUE for a part or an attribute")
	flags.StringVar(&e.alert, "alert", "", "the EventId of a derived event, its `id`")
	flags.String("from", "", "tell of nothing before this `time`")
	flags.String("to", "", "tell of nothing after this `time`")
	flags.IntVar(&e.options.Limit, "limit", 0,
		fmt.Sprintf("show the last `N` steps (%d), or N events behind each derived one (%d)", explain.DefaultSteps, explain.DefaultBehind))
	flags.BoolVar(&e.options.Reveal, "reveal", false, "show sensitive values")
	flags.BoolVar(&e.asJSON, "json", false, "print the answer as the API gives it")
	flags.String("until", "", "after the last event, run the clock to this `time`")
	flags.BoolVar(&e.input.Sort, "sort", false, "put all the events in time order first")
	flags.Int("shards", 1, "has no effect: an explanation is the same for any `N`")
	addSourceFlags(e.cmd, &e.input.Source)
	e.tables.add(e.cmd)
	for _, name := range []string{"agent", "key", "from", "to"} {
		e.cmd.MarkFlagsMutuallyExclusive("alert", name)
	}
	return e.cmd
}

func (e *explainer) checkCall(args []string) error {
	switch limit := e.options.Limit; {
	case len(args) < 2:
		return errors.New(`explain needs a rule file and at least one input ("-" is standard input)`)
	case e.agent == "" && e.alert == "":
		return errors.New("give --agent and --key to ask about a key, or --alert to ask about a derived event")
	case e.cmd.Flag("limit").Changed && (limit < 1 || limit > explain.MaxLimit):
		return fmt.Errorf("--limit must be from 1 to %d", explain.MaxLimit)
	}
	return errors.Join(replay.CheckInputs(args[1:]), replay.CheckOptions(args[1:], e.input.Source))
}

func (e *explainer) run(args []string) error {
	if err := e.checkCall(args); err != nil {
		return usageError(err)
	}
	network, err := loadNetwork(e.cmd, args[0])
	if err != nil {
		return err
	}
	e.options.Network = (*model.Sealed)(network).Open()
	question, err := e.question()
	if err != nil {
		return usageError(errors.New(replay.NameFlags(err.Error())))
	}
	if e.input.Tables, err = e.tables.load(network); err != nil {
		return err
	}
	past, err := replay.NewPast(network, args[1:], replay.Streams{In: e.cmd.InOrStdin(), Messages: e.cmd.ErrOrStderr()}, e.input)
	if err != nil {
		return err
	}
	defer past.Close()

	var answer interface {
		Text() string
		IsMasked() bool
	}
	if e.alert != "" {
		answer, err = explain.Alert(past, explain.Lead{ID: strings.ToLower(strings.TrimSpace(e.alert))}, e.options)
	} else {
		answer, err = explain.Key(past, question, e.options)
	}
	switch {
	case errors.As(err, new(explain.QuestionError)):
		return usageError(err)
	case errors.As(err, new(explain.NotFoundError)):
		return fmt.Errorf("%w; an id holds only for the rules, inputs and flags that gave it", err)
	case err != nil:
		return err
	case e.asJSON:
		err = writeJSON(e.cmd.OutOrStdout(), answer)
	default:
		_, err = io.WriteString(e.cmd.OutOrStdout(), answer.Text())
		if answer.IsMasked() {
			fmt.Fprintln(e.cmd.ErrOrStderr(), "sensitive values are masked; --reveal shows them")
		}
	}
	if err == nil && past.Failed() {
		return errReported
	}
	return err
}

// question reads the flags that depend on the network.
func (e *explainer) question() (q explain.Question, err error) {
	network := e.options.Network
	if err := e.input.Source.Check(network); err != nil {
		return q, err
	}
	q.From, q.To = explain.Earliest, explain.Latest
	for _, name := range []string{"until", "from", "to"} {
		if !e.cmd.Flag(name).Changed {
			continue
		}
		switch t, err := e.input.Source.Date("--"+name, e.cmd.Flag(name).Value.String(), network); {
		case err != nil:
			return q, err
		case name == "until":
			e.input.Until = &t
		case name == "from":
			q.From = t.UnixMilli()
		default:
			q.To = t.UnixMilli()
		}
	}
	if e.alert != "" {
		return q, nil
	}
	if q.Rule, err = explain.FindRule(network, e.agent); err == nil {
		q.Key = explain.ParseSelector(q.Rule, e.key)
	}
	return q, err
}
