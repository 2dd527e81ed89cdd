// Package kafka tests the real program against a real broker. It has only tests and benchmarks.
package kafka
