package codec

import (
	"golang.org/x/sys/cpu"

	"github.com/portent-cep/portent/internal/event"
)

var canStride = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// takeStrides follows at least one stride from data[i:]. It stops with end failed if a lead differs, and
// otherwise after the last or at the start of a value in an unusual form, whose stride is the first of
// those left. It needs Slack after data.
//
// It stores pointers without telling the garbage collector. That is safe since the values were
// absent, and the only memory that it makes them point to is data, which the Decoder holds.
//
//go:noescape
func takeStrides(strides []stride, data string, i int, values *event.Value) (left, end int)
