//go:build !amd64

package pairwise

func vectorKernels() []*kernels { return nil }
