// Package event holds typed events: values, the types that give each attribute
// a slot, and the records themselves.
package event

import (
	"math"
	"unsafe"
)

// Kind says what a Value holds.
type Kind uint8

// The kinds.
const (
	// Absent marks a slot that the event left out. Event.Get never returns it.
	Absent Kind = iota
	Null
	Bool
	Int
	Double
	// Date is milliseconds since the epoch.
	Date
	String
	Array
	// Record is an event, which occurs only among a trend's participants.
	Record
	// Object is the text of a JSON object. As a declared kind it means any value.
	Object
)

var kindNames = [...]string{"nothing", "null", "Boolean", "Integer", "Double", "Date", "String", "array", "event", "Object"}

func (k Kind) String() string { return kindNames[k] }

// Value is one attribute value, in two words and without allocation. Its zero
// value is Absent.
//
// A scalar points at its kind's tag and keeps its payload in bits. Anything else
// points at its data, and bits holds the kind above the length.
type Value struct {
	_    [0]func() // == would compare addresses
	ptr  unsafe.Pointer
	bits uint64
}

const (
	kindShift  = 56
	lengthMask = 1<<kindShift - 1
)

var tags [Date + 1]byte

// ScalarValue makes a value of a kind from Null to Date out of the bits that its Int gives.
func ScalarValue(k Kind, bits uint64) Value { return Value{ptr: unsafe.Pointer(&tags[k]), bits: bits} }

func reference(k Kind, data unsafe.Pointer, length int) Value {
	return Value{ptr: data, bits: uint64(k)<<kindShift | uint64(length)}
}

// NullValue returns null.
func NullValue() Value { return ScalarValue(Null, 0) }

// BoolValue wraps b.
func BoolValue(b bool) Value {
	if b {
		return ScalarValue(Bool, 1)
	}
	return ScalarValue(Bool, 0)
}

// IntValue wraps n.
func IntValue(n int64) Value { return ScalarValue(Int, uint64(n)) }

// DoubleValue wraps x.
func DoubleValue(x float64) Value { return ScalarValue(Double, math.Float64bits(x)) }

// DateValue wraps milliseconds since the epoch.
func DateValue(ms int64) Value { return ScalarValue(Date, uint64(ms)) }

// StringValue wraps s.
func StringValue(s string) Value {
	return reference(String, unsafe.Pointer(unsafe.StringData(s)), len(s))
}

// BorrowedString wraps b without copying it. The value is good only while b is unchanged.
func BorrowedString(b []byte) Value {
	return reference(String, unsafe.Pointer(unsafe.SliceData(b)), len(b))
}

// ObjectValue wraps the text of a valid JSON object.
func ObjectValue(json string) Value {
	return reference(Object, unsafe.Pointer(unsafe.StringData(json)), len(json))
}

// ArrayValue wraps elements without copying them.
func ArrayValue(elements []Value) Value {
	return reference(Array, unsafe.Pointer(unsafe.SliceData(elements)), len(elements))
}

// RecordValue wraps e.
func RecordValue(e *Event) Value { return reference(Record, unsafe.Pointer(e), 0) }

// Kind says which accessor applies. The accessors do not check.
func (v Value) Kind() Kind {
	if offset := uintptr(v.ptr) - uintptr(unsafe.Pointer(&tags)); offset < uintptr(len(tags)) {
		return Kind(offset)
	}
	return Kind(v.bits >> kindShift)
}

// Is reports whether v has the scalar kind k, from Null to Date, in one comparison.
func (v Value) Is(k Kind) bool { return uintptr(v.ptr) == uintptr(unsafe.Pointer(&tags))+uintptr(k) }

// IsString reports whether v's kind is String.
func (v Value) IsString() bool {
	return Kind(v.bits>>kindShift) == String && uintptr(v.ptr)-uintptr(unsafe.Pointer(&tags)) >= uintptr(len(tags))
}

// IsAbsent reports whether v is the zero Value.
func (v Value) IsAbsent() bool { return v.ptr == nil && v.bits == 0 }

// Bool returns a Bool's payload.
func (v Value) Bool() bool { return v.bits != 0 }

// Int returns the payload of an Int or a Date.
func (v Value) Int() int64 { return int64(v.bits) }

// Double returns a Double's payload.
func (v Value) Double() float64 { return math.Float64frombits(v.bits) }

// Number returns an Int or a Double as a double.
func (v Value) Number() (x float64, ok bool) {
	if v.ptr == unsafe.Pointer(&tags[Int]) {
		return float64(int64(v.bits)), true
	}
	return math.Float64frombits(v.bits), v.ptr == unsafe.Pointer(&tags[Double])
}

// Str returns the payload of a String or an Object.
func (v Value) Str() string { return unsafe.String((*byte)(v.ptr), v.bits&lengthMask) }

// Elements returns an Array's payload, which must not be changed.
func (v Value) Elements() []Value { return unsafe.Slice((*Value)(v.ptr), v.bits&lengthMask) }

// Record returns a Record's payload.
func (v Value) Record() *Event { return (*Event)(v.ptr) }
