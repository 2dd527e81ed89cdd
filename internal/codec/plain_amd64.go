package codec

// skipPlainBlocks is skipPlain by 16 bytes at a time, so it may stop short near the end of s.
//
//go:noescape
func skipPlainBlocks(s string, i int) int
