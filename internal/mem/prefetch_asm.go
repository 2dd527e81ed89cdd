//go:build amd64 || arm64

package mem

// prefetch takes at least one stretch. How many steps it makes in one depends on its size alone, so the processor foresees them.
//
//go:noescape
func prefetch(stretches *stretch, count int)
