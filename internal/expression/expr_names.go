package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
)

// resolver finds the names in a tree of expr-lang's syntax, and follows the events of a
// whole group through it, to learn which of their attributes are read.
type resolver struct {
	*compiler
	names  map[string]*term
	called []*function
	// lets are the variables in force, and element is what # stands for.
	lets    []string
	element content
}

// content says whether a value is made of a whole group's events.
type content uint8

const (
	noEvents content = iota
	oneEvent
	manyEvents
)

// passesOn lists the built-ins that look at the events in their first argument only
// through #, with what their results hold.
var passesOn = map[string]content{
	"len": noEvents, "all": noEvents, "none": noEvents, "any": noEvents, "one": noEvents, "count": noEvents,
	"sum": noEvents, "map": noEvents, "findIndex": noEvents, "findLastIndex": noEvents,
	"first": oneEvent, "last": oneEvent, "get": oneEvent, "find": oneEvent, "findLast": oneEvent,
	"filter": manyEvents, "sortBy": manyEvents, "take": manyEvents, "reverse": manyEvents,
}

// value resolves a node whose events, if it holds any, are not followed further.
func (r *resolver) value(place *ast.Node) { r.loseTrack(r.resolve(place)) }

func (r *resolver) loseTrack(of content) {
	if of != noEvents {
		r.readInside(AnyAttribute)
	}
}

func (r *resolver) resolve(place *ast.Node) content {
	if name, at, ok := r.dottedName(*place); ok {
		if found, resolved := r.resolveName(place, name, at); resolved {
			return found
		}
	}
	switch n := (*place).(type) {
	case *ast.PointerNode:
		if n.Name == "" {
			return r.element
		}
	case *ast.ChainNode:
		found := r.resolve(&n.Node)
		if name, ok := n.Node.(*ast.IdentifierNode); ok {
			*place = name
		}
		return found
	case *ast.MemberNode:
		return r.member(n)
	case *ast.SliceNode:
		for _, bound := range children(n)[1:] {
			r.value(bound)
		}
		return r.resolve(&n.Node)
	case *ast.BuiltinNode:
		return r.builtIn(n)
	case *ast.CallNode:
		r.call(n)
	case *ast.VariableDeclaratorNode:
		r.value(&n.Value)
		r.lets = append(r.lets, n.Name)
		defer func() { r.lets = r.lets[:len(r.lets)-1] }()
		return r.resolve(&n.Expr)
	default:
		for _, child := range children(n) {
			r.value(child)
		}
	}
	return noEvents
}

// dottedName reads `a.b.c` or `a["b"]` as one name, unless a is bound by a let.
func (r *resolver) dottedName(node ast.Node) (name string, at file.Location, ok bool) {
	const mostDots = 8
	last := node.Location()
	for range mostDots {
		switch n := node.(type) {
		case *ast.IdentifierNode:
			return n.Value + name, span(n.Location(), last), !slices.Contains(r.lets, n.Value)
		case *ast.MemberNode:
			if property, ok := n.Property.(*ast.StringNode); ok {
				if name == "" {
					last = property.Location()
				}
				name, node = "."+property.Value+name, n.Node
			}
		}
	}
	return "", at, false
}

// resolveName does nothing if a shorter name may be meant, as in `Event.object.field`.
func (r *resolver) resolveName(place *ast.Node, name string, at file.Location) (found content, resolved bool) {
	t := r.lookUp(at, name)
	if t == nil {
		if member, ok := (*place).(*ast.MemberNode); ok {
			if head, ok := member.Node.(*ast.IdentifierNode); !ok || r.lookUp(at, head.Value) != nil {
				return noEvents, false
			}
		}
		r.refuseName(at, name)
		return noEvents, true
	}
	r.names[name], *place = t, &ast.IdentifierNode{Value: name}
	(*place).SetLocation(at)
	if t.typ.kind == event.Record {
		return manyEvents, true
	}
	return noEvents, true
}

func (r *resolver) member(n *ast.MemberNode) content {
	r.value(&n.Property)
	switch r.resolve(&n.Node) {
	case manyEvents:
		return oneEvent
	case oneEvent:
		attribute := AnyAttribute
		if property, ok := n.Property.(*ast.StringNode); ok {
			attribute = property.Value
		}
		if problem := r.readInside(attribute); problem != "" {
			r.errorf(n.Property.Location(), "%s", problem)
		}
	}
	return noEvents
}

func (r *resolver) builtIn(n *ast.BuiltinNode) content {
	if r.clock = r.clock || n.Name == "now"; len(n.Arguments) == 0 {
		return noEvents
	}
	first := r.resolve(&n.Arguments[0])
	result, followed := passesOn[n.Name]
	if !followed || first != manyEvents {
		r.loseTrack(first)
		first, result = noEvents, noEvents
	}
	for _, argument := range children(n)[1:] {
		outer := r.element
		if _, ok := (*argument).(*ast.PredicateNode); ok {
			r.element = min(first, oneEvent)
		}
		r.value(argument)
		r.element = outer
	}
	return result
}

// call allows Proton's functions, and the methods of dates and durations by their names.
func (r *resolver) call(n *ast.CallNode) {
	for _, argument := range places(n.Arguments) {
		r.value(argument)
	}
	if method, ok := n.Callee.(*ast.MemberNode); ok {
		r.value(&method.Node)
		if name, ok := method.Property.(*ast.StringNode); ok && name.Value == "Local" {
			r.errorf(name.Location(), "%v", errLocalZone)
		}
		return
	}
	name := calledName(n)
	if f := findFunction(name); f == nil || f.name != name || !isShared(f) {
		r.refuseFunction(n.Callee.Location(), name)
	} else if r.function(n) != nil {
		r.called = append(r.called, f)
	}
}

func (r *resolver) refuseFunction(at file.Location, name string) {
	if r.errors < maxProblems {
		known := slices.DeleteFunc(functionNames(), func(name string) bool { return !isShared(findFunction(name)) })
		r.errorf(at, "there is no function %s%s", quote(name), spelling.Hint(name, slices.Concat(builtin.Names, known)))
	}
}

// isShared reports whether expr-lang's syntax has one of Proton's functions too. It
// reads a participant's attributes with a dot.
func isShared(f *function) bool { return !slices.Contains(participantFunctions, f) }
