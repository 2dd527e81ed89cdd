package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

// guard rewrites a tree so that it reads names from an Env, gives the same result on
// every run, and pays for what it builds.
type guard struct {
	*resolver
	hooks []hook
	// readBy has the name that a node was, before it became a hook.
	readBy map[ast.Node]*term
}

func (g *guard) rewrite(place *ast.Node) {
	for _, child := range children(*place) {
		g.rewrite(child)
	}
	*place = g.replacement(*place)
}

// mayBeSkipped reports whether a ?. in node jumps to the end of a chain around it. The
// jump would leave the arguments of a hook around node on the VM's stack.
func mayBeSkipped(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.CallNode:
		return mayBeSkipped(n.Callee)
	case *ast.MemberNode:
		return n.Optional || mayBeSkipped(n.Node)
	case *ast.SliceNode:
		return n.Optional || mayBeSkipped(n.Node)
	}
	return false
}

func (g *guard) replacement(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		// The checker has refused a let that hides a name which is read.
		if t := g.names[n.Value]; t != nil {
			read := g.hooked(n.Location(), g.reader(n.Value, t))
			g.readBy[read] = t
			return read
		}
	case *ast.CallNode:
		if f := findFunction(calledName(n)); f != nil {
			return g.hooked(n.Location(), g.caller(n, f), n.Arguments...)
		}
		if !mayBeSkipped(n) {
			return g.paidFor(n)
		}
	case *ast.BuiltinNode:
		return g.builtIn(n)
	case *ast.PredicateNode:
		n.Node = g.paidFor(n.Node) // which also bounds the steps of all loops
	case *ast.MapNode, *ast.ChainNode:
		return g.paidFor(n)
	case *ast.ArrayNode:
		if slices.ContainsFunc(n.Nodes, func(element ast.Node) bool { _, ok := literalValue(element); return !ok }) {
			return g.paidFor(n)
		}
	}
	return node
}

func (g *guard) builtIn(n *ast.BuiltinNode) ast.Node {
	switch n.Name {
	case "concat":
		for i, argument := range n.Arguments {
			n.Arguments[i] = g.paidFor(argument)
		}
	case "fromJSON":
		return g.paidFor(n)
	}
	standIn, where := steadyBuiltIn(n.Name, g.zone), g.site(n.Location())
	if standIn == nil {
		return n
	}
	return g.hooked(n.Location(), func(m *machine, args []any) (any, error) {
		result, err := standIn(m, args)
		if err != nil {
			return nil, where.fail(err)
		}
		return result, nil
	}, n.Arguments...)
}

// hooked returns a call of h.
func (g *guard) hooked(at file.Location, h hook, arguments ...ast.Node) ast.Node {
	g.hooks = append(g.hooks, h)
	leading := []ast.Node{&ast.IdentifierNode{Value: "$env"}, &ast.IntegerNode{Value: len(g.hooks) - 1}}
	node := callNode(token{text: hookName}, append(leading, arguments...)...)
	node.SetLocation(at)
	return node
}

// paidFor charges the full size of a node's value. The VM counts an array's elements
// but not what they share, so `[a, a]` could double a value at almost no cost.
func (g *guard) paidFor(node ast.Node) ast.Node {
	where := g.site(node.Location())
	return g.hooked(node.Location(), func(m *machine, args []any) (any, error) {
		if err := payFor(m.env, args[0], 0); err != nil {
			return nil, where.fail(err)
		}
		return args[0], nil
	}, node)
}

func (g *guard) reader(name string, t *term) hook {
	to := converter{zone: g.zone, attributes: slices.Clone(g.inside)}
	return func(m *machine, _ []any) (any, error) {
		if known, ok := m.read[name]; ok {
			return known, nil
		}
		v, err := t.eval(m.env)
		if err != nil {
			return nil, err
		}
		m.read[name] = to.toGo(v)
		return m.read[name], nil
	}
}

// caller calls one of Proton's functions with values from the VM.
func (g *guard) caller(n *ast.CallNode, f *function) hook {
	known := make([]*term, len(n.Arguments))
	for i, argument := range n.Arguments {
		known[i] = faulty(argument.Location())
		if v, ok := literalValue(argument); ok {
			known[i] = constantTerm(argument.Location(), v)
		} else if t := g.readBy[argument]; t != nil {
			known[i].variable = t.variable
		}
	}
	_, k := g.prepareCall(n.Location(), f, known)
	to := converter{zone: g.zone}
	return func(m *machine, args []any) (_ any, err error) {
		values := make([]event.Value, len(args))
		for i, argument := range args {
			if values[i], err = fromGo(m.env, argument, 0); err != nil {
				return nil, k.where.fail(err)
			}
		}
		v, err := k.invoke(m.env, values)
		return to.toGo(v), err
	}
}
