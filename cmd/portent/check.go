package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/replay"
)

func newCheckCommand() *cobra.Command {
	var plan, asJSON bool
	cmd := &cobra.Command{
		Use:   "check RULES...",
		Short: "List every error and warning in networks",
		Long: `List every error and warning in networks, each with its line, column and JSON path.
"-" is standard input. The exit status is 1 if there is an error; warnings leave it 0.`,
		Example: `  portent check rules/*.json
  portent check --plan rules/fraud.json`,
		RunE: func(cmd *cobra.Command, paths []string) error { return check(cmd, paths, plan, asJSON) },
	}
	cmd.Flags().BoolVar(&plan, "plan", false, "print how the engine would run each network; problems then go to standard error")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the results as JSON, for editors")
	return cmd
}

func check(cmd *cobra.Command, paths []string, plan, asJSON bool) error {
	if len(paths) == 0 {
		return usageError(errors.New(`check needs at least one rule file ("-" is standard input)`))
	}
	var files []ruleFile
	var unread error
	for _, path := range paths {
		file, err := readRules(path, cmd.InOrStdin())
		if unread = errors.Join(unread, err); err == nil {
			files = append(files, file)
		}
	}
	var err error
	switch out := cmd.OutOrStdout(); {
	case asJSON:
		err = printJSON(out, files, plan)
	case plan:
		printProblems(cmd.ErrOrStderr(), files...)
		printPlans(out, files)
	default:
		printProblems(out, files...)
	}
	for _, file := range files {
		fmt.Fprintln(cmd.ErrOrStderr(), file.summary())
	}
	switch {
	case unread != nil:
		return usageError(unread)
	case err == nil && slices.ContainsFunc(files, func(f ruleFile) bool { return f.network == nil }):
		return errReported
	}
	return err
}

// loadNetwork reads the rules for another command, and prints their problems to standard error.
func loadNetwork(cmd *cobra.Command, path string, own ...epn.Kinds) (*epn.Network, error) {
	if path == "-" {
		return nil, usageError(errors.New("the rules must be a file; standard input is for events"))
	}
	file, err := readRules(path, nil, own...)
	if err != nil {
		return nil, usageError(err)
	}
	printProblems(cmd.ErrOrStderr(), file)
	if file.network == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), file.summary())
		return nil, errReported
	}
	return file.network, nil
}

// ruleFile is a file that has been checked. Its network is nil if it has errors.
type ruleFile struct {
	path     string
	network  *epn.Network
	problems []epn.Problem
}

func readRules(path string, stdin io.Reader, own ...epn.Kinds) (ruleFile, error) {
	in := stdin
	if path != "-" {
		if err := replay.CheckInputs([]string{path}); err != nil {
			return ruleFile{}, err
		}
		file, err := os.Open(path)
		if err != nil {
			return ruleFile{}, replay.CannotRead(path, err)
		}
		defer file.Close()
		in = file
	}
	// One byte past the limit is enough for Load to refuse the file.
	source, err := io.ReadAll(io.LimitReader(in, document.MaxSize+1))
	if err != nil {
		return ruleFile{}, replay.CannotRead(path, err)
	}
	network, problems := epn.Load(source, kinds(own...)...)
	return ruleFile{path, network, problems}, nil
}

func (f ruleFile) summary() string {
	warnings := 0
	for _, p := range f.problems {
		if p.Warning {
			warnings++
		}
	}
	return fmt.Sprintf("%s: %s, %s", f.path, countOf(len(f.problems)-warnings, "error"), countOf(warnings, "warning"))
}

func countOf(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func printProblems(w io.Writer, files ...ruleFile) {
	for _, file := range files {
		for _, p := range file.problems {
			fmt.Fprintf(w, "%s:%s\n", file.path, p)
		}
	}
}

func printPlans(w io.Writer, files []ruleFile) {
	for _, file := range files {
		if file.network == nil {
			continue
		}
		if len(files) > 1 {
			fmt.Fprintf(w, "%s:\n", file.path)
		}
		fmt.Fprint(w, engine.Plan(file.network))
	}
}

func printJSON(w io.Writer, files []ruleFile, plan bool) error {
	type problem struct {
		Severity  string `json:"severity"`
		Line      int    `json:"line"`
		Column    int    `json:"column"`
		EndColumn int    `json:"endColumn"`
		Path      string `json:"path"`
		Message   string `json:"message"`
	}
	type result struct {
		File     string    `json:"file"`
		Valid    bool      `json:"valid"`
		Problems []problem `json:"problems"`
		Plan     string    `json:"plan,omitempty"`
	}
	results := []result{}
	for _, file := range files {
		r := result{File: file.path, Valid: file.network != nil, Problems: []problem{}}
		for _, p := range file.problems {
			r.Problems = append(r.Problems, problem{p.Severity(), p.Line, p.Column, p.EndColumn, p.Path, p.Message})
		}
		if plan && r.Valid {
			r.Plan = engine.Plan(file.network)
		}
		results = append(results, r)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(results)
}
