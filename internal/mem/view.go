package mem

import "unsafe"

// View returns the start of b as a T, which must hold no pointers. Blocks are
// aligned for any T.
func View[T any](b []byte) *T {
	var t T
	return (*T)(unsafe.Pointer(unsafe.SliceData(b[:unsafe.Sizeof(t)])))
}

// ViewSlice returns the start of b as n values of T, which must hold no pointers.
func ViewSlice[T any](b []byte, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b[:n*SizeOf[T]()]))), n)
}

// SizeOf returns the bytes that a T takes in a block.
func SizeOf[T any]() int {
	var t T
	return int(unsafe.Sizeof(t))
}
