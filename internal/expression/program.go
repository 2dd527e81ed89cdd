package expression

import "github.com/portent-cep/portent/internal/event"

// Program is a compiled expression.
type Program struct{}

// Compile lists every problem in text. The Program is nil if one is an error.
func Compile(text string, scope *Scope) (*Program, []Problem) { panic("todo") }

// Eval returns the expression's value, never Absent. It may borrow from env's events.
func (p *Program) Eval(env *Env) (event.Value, error) { panic("todo") }

// Test evaluates a condition. Anything but a boolean is a failure.
func (p *Program) Test(env *Env) (bool, error) { panic("todo") }

// Type returns what is known at load of a result that is not null: its kind, or
// Object if that varies, and for an array the kind of its elements and its dimension.
func (p *Program) Type() (kind event.Kind, dimension int) { panic("todo") }

// Reads lists, once each, everything that the expression may read.
func (p *Program) Reads() []Read { panic("todo") }

// Plain returns the name that the expression consists of, if it is no more than one.
func (p *Program) Plain() (Read, bool) { panic("todo") }

// ReadsClock reports whether the result depends on Env.Now.
func (p *Program) ReadsClock() bool { panic("todo") }

// Canonical returns a text that is the same however the expression was spaced,
// bracketed or capitalised, and differs when its meaning does.
func (p *Program) Canonical() string { panic("todo") }
