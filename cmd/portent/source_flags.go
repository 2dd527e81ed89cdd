package main

import (
	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/source"
)

// addSourceFlags adds those that say how to read the inputs.
func addSourceFlags(cmd *cobra.Command, options *source.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Format, "format", "", "read the inputs as this `format`: jsonl, json, csv, tag, firehose, aimsun or grenoble")
	flags.StringVar(&options.EventType, "event-type", "", "the `type` of events that name none")
	flags.StringSliceVar(&options.Columns, "columns", nil, "the `names` of the columns of CSV without a header, with commas between")
	flags.StringVar(&options.DateFormat, "date-format", "", "a Java `pattern` for dates in the input, such as dd/MM/yyyy")
	flags.Func("sensors", "complete AIMSUN's readings from the sensor table in this CSV `file`", func(path string) (err error) {
		options.Sensors, err = source.OpenSensors(path)
		return err
	})
}
