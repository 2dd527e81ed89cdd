package mem

import "unsafe"

// At returns the T at an offset of b. T must hold no pointers. The start of a block is aligned for any T.
func At[T any](b []byte, offset uint32) *T {
	var t T
	_ = b[uintptr(offset)+unsafe.Sizeof(t)-1]
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), offset))
}

// SliceAt is At for n values.
func SliceAt[T any](b []byte, offset, n uint32) []T {
	var t T
	_ = b[uintptr(offset)+uintptr(n)*unsafe.Sizeof(t)-1]
	// unsafe.Slice would check the size again, which costs more than all the rest.
	return *(*[]T)(unsafe.Pointer(&sliceHeader{unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), offset), int(n), int(n)}))
}

type sliceHeader struct {
	start            unsafe.Pointer
	length, capacity int
}

// SizeOf returns the bytes that a T takes in a block.
func SizeOf[T any]() int {
	var t T
	return int(unsafe.Sizeof(t))
}
