package summary

import "github.com/portent-cep/portent/internal/mem"

// Fork gives a cell that was copied from another its own blocks, so that the two can
// go separate ways. The formula is not one that Grows.
func Fork(r Running, cell []byte) {
	switch r := r.(type) {
	case *moments:
		if s := mem.At[sums](cell, 0); s.other != 0 {
			shared := r.other(s)
			s.other = 0
			*r.other(s) = *shared
		}
	case *pick:
		if kept := mem.At[blob](cell, 0); kept.block() != 0 {
			kept.set(r.memory, kept.bytes(r.memory))
		}
	}
}
