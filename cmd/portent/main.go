// Command portent checks and runs event processing networks.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitSuccess   = 0
	exitFailure   = 1
	exitWrongCall = 2
)

// errReported ends a command that has already printed why it failed.
var errReported = errors.New("the reason has been printed")

// wrongCall is a mistake in the command line itself.
type wrongCall struct{ error }

// usageError marks err as a wrong flag, argument or command.
func usageError(err error) error { return wrongCall{err} }

func main() {
	os.Exit(execute(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit status.
func execute(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Cobra's own complaints have no type, but all come before a command starts.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}

	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return exitSuccess
	case errors.Is(err, errReported):
		return exitFailure
	case !started || errors.As(err, new(wrongCall)):
		fmt.Fprintf(stderr, "portent: %v\nSee \"%s --help\".\n", err, cmd.CommandPath())
		return exitWrongCall
	default:
		fmt.Fprintf(stderr, "portent: %v\n", err)
		return exitFailure
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "portent",
		Short:             "Portent detects situations in streams of events, by rules in Proton's JSON",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(*cobra.Command, []string) error {
			return usageError(errors.New("name a command, such as run or check"))
		},
	}
	root.AddCommand(
		newRunCommand(), newCheckCommand(), newTestCommand(), newExplainCommand(), newBacktestCommand(), newSchemaCommand(),
		newServeCommand(), newDemoCommand(), newSimulateCommand(), newTokenCommand(), newBackupCommand(), newProfileCommand(),
	)
	return root
}
