package pairwise

// These take half a line at a time, which is as many sums as stay in registers.
const (
	doubleLanes = lineBytes / 8
	halfLine    = doubleLanes / 2
)

func overlapPortable(table []float64, lineAt, starts, times []uint32, values, out []float64, masks []uint32, low, high float64) {
	for s := range masks {
		ticks, returns, line := times[starts[s]:starts[s+1]], values[starts[s]:starts[s+1]], out[s*doubleLanes:][:doubleLanes]
		overlapHalf(table, lineAt, ticks, returns, (*[halfLine]float64)(line))
		overlapHalf(table[halfLine:], lineAt, ticks, returns, (*[halfLine]float64)(line[halfLine:]))
		masks[s] = reaching(line, low, high)
	}
}

func overlapHalf(table []float64, lineAt, times []uint32, returns []float64, out *[halfLine]float64) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	start := lineAt[times[0]]
	for i := 1; i < len(times); i++ {
		end, r := lineAt[times[i]], returns[i]
		begun, ended := (*[halfLine]float64)(table[begunBefore(end)/8:]), (*[halfLine]float64)(table[endedBy(start)/8:])
		s0 += r * (begun[0] - ended[0])
		s1 += r * (begun[1] - ended[1])
		s2 += r * (begun[2] - ended[2])
		s3 += r * (begun[3] - ended[3])
		s4 += r * (begun[4] - ended[4])
		s5 += r * (begun[5] - ended[5])
		s6 += r * (begun[6] - ended[6])
		s7 += r * (begun[7] - ended[7])
		start = end
	}
	*out = [halfLine]float64{s0, s1, s2, s3, s4, s5, s6, s7}
}

func densePortable(table, values, out []float64, masks []uint32, low, high float64) {
	length := len(table) / doubleLanes
	for s := range masks {
		series, line := values[s*length:][:length], out[s*doubleLanes:][:doubleLanes]
		denseHalf(table, series, (*[halfLine]float64)(line))
		denseHalf(table[halfLine:], series, (*[halfLine]float64)(line[halfLine:]))
		masks[s] = reaching(line, low, high)
	}
}

func denseHalf(table, series []float64, out *[halfLine]float64) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for k, x := range series {
		line := (*[halfLine]float64)(table[k*doubleLanes:])
		s0 += x * line[0]
		s1 += x * line[1]
		s2 += x * line[2]
		s3 += x * line[3]
		s4 += x * line[4]
		s5 += x * line[5]
		s6 += x * line[6]
		s7 += x * line[7]
	}
	*out = [halfLine]float64{s0, s1, s2, s3, s4, s5, s6, s7}
}

func reaching(line []float64, low, high float64) (mask uint32) {
	for lane, v := range line {
		if v <= low || v >= high {
			mask |= 1 << lane
		}
	}
	return mask
}
