// Package fpga holds the Verilog of the correlation accelerator, and the bench that clocks it under Verilator.
package fpga

import "embed"

// Sources has the design's *.v files and bench/bench.cpp.
//
//go:embed *.v bench/bench.cpp
var Sources embed.FS
