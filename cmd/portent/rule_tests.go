package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/replay"
	"github.com/portent-cep/portent/internal/ruletest"
)

// tester runs the files of one `portent test`.
type tester struct {
	cmd        *cobra.Command
	run, junit string
	asJSON     bool

	options ruletest.Options
	// networks has each rule file that has been read, so that its problems are printed once.
	networks map[string]ruleFile
	reports  []ruletest.FileReport
}

func newTestCommand() *cobra.Command {
	t := &tester{networks: map[string]ruleFile{}}
	t.cmd = &cobra.Command{
		Use:   "test PATH...",
		Short: "Run rule tests",
		Long: `Run the rule tests in those files, and in every .tests file below those folders.
NAME.tests tests the NAME.json beside it, unless it has a line "rules PATH". For example:

  case two large payments within a minute
    09:00 Payment card=7 amount=900
    +40s  Payment card=7 amount=950
    expect Rapid card=7 total=1850
    wait 15m
    expect nothing`,
		Example: `  portent test rules
  portent test rules/fraud.tests --run 'two countries' --junit report.xml`,
		RunE: func(_ *cobra.Command, paths []string) error { return t.test(paths) },
	}
	flags := t.cmd.Flags()
	flags.StringVar(&t.run, "run", "", "run only the cases whose names match this regular `expression`")
	flags.StringVar(&t.junit, "junit", "", "also write the results to this `file`, as JUnit XML")
	flags.BoolVar(&t.asJSON, "json", false, "print the results as JSON")
	return t.cmd
}

func (t *tester) test(paths []string) (err error) {
	if len(paths) == 0 {
		return usageError(errors.New("test needs at least one test file or folder"))
	}
	if t.options.Only, err = regexp.Compile(t.run); err != nil {
		return usageError(fmt.Errorf("--run: %w", err))
	}
	if extension := filepath.Ext(t.junit); extension == ruletest.Extension || extension == ".json" {
		return usageError(fmt.Errorf("--junit would write over %q; give it a name such as report.xml", t.junit))
	}
	files, err := findTests(paths)
	if err != nil {
		return usageError(err)
	}
	for _, path := range files {
		report := t.testFile(path)
		if t.reports = append(t.reports, report); !t.asJSON {
			printTestReport(t.cmd.OutOrStdout(), report)
		}
	}
	return t.finish()
}

// findTests takes a rule file to stand for the tests beside it, and passes over hidden folders.
func findTests(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			if name, isRules := strings.CutSuffix(path, ".json"); isRules && err == nil {
				path = name + ruletest.Extension
			}
			if err := replay.CheckInputs([]string{path}); err != nil {
				return nil, err
			}
			files = append(files, filepath.Clean(path))
			continue
		}
		before := len(files)
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), "."); {
			case err != nil:
				return replay.CannotRead(filepath.Join(path, name), err)
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ruletest.Extension):
				files = append(files, filepath.Join(path, name))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fmt.Errorf("there are no tests in %q; the tests of NAME.json go in NAME%s", path, ruletest.Extension)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (t *tester) testFile(path string) ruletest.FileReport {
	report := ruletest.FileReport{File: path, Rules: strings.TrimSuffix(path, filepath.Ext(path)) + ".json"}
	refuse := func(line int, format string, args ...any) ruletest.FileReport {
		report.Report = ruletest.NewReport(ruletest.Problem{Line: line, Message: fmt.Sprintf(format, args...)})
		return report
	}
	source, err := readAtMost(path, ruletest.MaxSize+1)
	if err != nil {
		return refuse(0, "%v", replay.CannotRead(path, err))
	}
	file := ruletest.Read(source)
	if problems := file.Problems(); len(problems) > 0 {
		report.Report = ruletest.NewReport(problems...)
		return report
	}
	if named := filepath.FromSlash(file.Rules); filepath.IsAbs(named) {
		report.Rules = named
	} else if named != "" {
		report.Rules = filepath.Join(filepath.Dir(path), named)
	}
	rules, known := t.networks[report.Rules]
	if !known {
		if rules, err = readRules(report.Rules, strings.NewReader("")); err != nil {
			return refuse(file.RulesLine, `%v; name the rules, from this file's folder, in a line such as "rules fraud.json"`, err)
		}
		t.networks[report.Rules] = rules
		printProblems(t.cmd.ErrOrStderr(), rules)
	}
	if rules.network == nil {
		return refuse(file.RulesLine, "the rules do not load: %s", rules.summary())
	}
	report.Report = file.Run(t.cmd.Context(), rules.network, t.options)
	return report
}

func readAtMost(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}

func printTestReport(w io.Writer, r ruletest.FileReport) {
	switch r.Print(w, r.File); {
	case len(r.Cases) == 0:
	case r.Passed:
		fmt.Fprintf(w, "%s: %s passed\n", r.File, countOf(len(r.Cases), "case"))
	default:
		fmt.Fprintf(w, "%s: %d of %s failed\n", r.File, r.Failed(), countOf(len(r.Cases), "case"))
	}
}

func (t *tester) finish() error {
	var cases, failed, faulty int
	for _, r := range t.reports {
		cases, failed, faulty = cases+len(r.Cases), failed+r.Failed(), faulty+min(len(r.Problems), 1)
	}
	if cases+faulty == 0 {
		return usageError(fmt.Errorf("no case's name matches --run %q", t.run))
	}
	if t.asJSON {
		if err := writeJSON(t.cmd.OutOrStdout(), t.reports); err != nil {
			return err
		}
	}
	if t.run == "" {
		t.warnOfSilentRules()
	}
	summary := fmt.Sprintf("%d passed, %d failed", cases-failed, failed)
	if faulty > 0 {
		summary += fmt.Sprintf(", %s with errors", countOf(faulty, "file"))
	}
	if fmt.Fprintln(t.cmd.ErrOrStderr(), summary); t.junit != "" {
		text, err := ruletest.JUnit(t.reports)
		if err == nil {
			err = os.WriteFile(t.junit, text, 0o666)
		}
		if err != nil {
			return fmt.Errorf("cannot write the JUnit report: %w", err)
		}
	}
	if failed+faulty > 0 {
		return errReported
	}
	return nil
}

// warnOfSilentRules takes together the files that test the same rules.
func (t *tester) warnOfSilentRules() {
	silent := map[string][]string{}
	for _, r := range t.reports {
		if sofar, known := silent[r.Rules]; known {
			silent[r.Rules] = slices.DeleteFunc(sofar, func(rule string) bool { return !slices.Contains(r.Silent, rule) })
		} else {
			silent[r.Rules] = slices.Clone(r.Silent)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(silent)) {
		for _, rule := range silent[path] {
			fmt.Fprintf(t.cmd.ErrOrStderr(), "%s: warning: no case made rule %q fire\n", path, rule)
		}
	}
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
