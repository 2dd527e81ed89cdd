//go:build !amd64

package codec

func skipPlainBlocks(s string, i int) int { return skipPlain(s, i) }
