package expression

import (
	"math"
	"strings"

	"github.com/expr-lang/expr/ast"
	exprparser "github.com/expr-lang/expr/parser"

	"github.com/portent-cep/portent/internal/event"
)

// Band is a stretch around zero in which a number makes a condition false: from Below to Above, without either. The zero Band is empty.
type Band struct {
	Below, Above float64
	// Whole is set if the condition holds wherever the number lies beyond the two, and so depends on nothing else.
	Whole bool
}

// Band finds the widest one that it can for a variable. It knows comparisons of the variable,
// or of its magnitude, with constants, joined by and and or.
func (p *Program) Band(variable string) Band {
	if p.scope.Syntax == Proton {
		return p.band(newCompiler(p.source, p.scope).parseProton(), variable)
	}
	tree, err := exprparser.Parse(p.source)
	if err != nil {
		return Band{}
	}
	return p.band(tree.Node, variable)
}

func (p *Program) band(node ast.Node, variable string) Band {
	n, ok := node.(*ast.BinaryNode)
	if !ok {
		return Band{}
	}
	if junction := junctionOf(n); junction != "" {
		x, y := p.band(n.Left, variable), p.band(n.Right, variable)
		if junction == "or" {
			return Band{max(x.Below, y.Below), min(x.Above, y.Above), x.Whole && y.Whole}
		}
		return Band{min(x.Below, y.Below), max(x.Above, y.Above), x.Whole && y.Whole}
	}
	r, subject := relations[n.Operator], n.Left
	limit, ok := p.number(n.Right)
	if !ok {
		r, subject = r.mirrored(), n.Right
		limit, ok = p.number(n.Left)
	}
	inner := insideAbs(subject)
	switch {
	case !ok || r == 0:
	case inner != nil && p.isVariable(inner, variable) && r&less == 0 && limit >= 0:
		return Band{-limit, limit, r != equal}
	case !p.isVariable(subject, variable):
	case r&less == 0 && limit >= 0:
		return Band{math.Inf(-1), limit, r != equal}
	case r&greater == 0 && limit <= 0:
		return Band{limit, math.Inf(1), r != equal}
	}
	return Band{}
}

func (p *Program) number(node ast.Node) (float64, bool) {
	part := p.part(node)
	if part == nil || !part.constant {
		return 0, false
	}
	v, err := part.Eval(&Env{})
	if err != nil || !v.Is(event.Int) && !v.Is(event.Double) {
		return 0, false
	}
	return float(v), true
}

func (p *Program) isVariable(node ast.Node, variable string) bool {
	part := p.part(node)
	return part != nil && part.plain && part.reads[0] == Read{Name: variable}
}

// insideAbs returns nil unless the node is a call of that function.
func insideAbs(node ast.Node) ast.Node {
	name := ""
	switch n := node.(type) {
	case *ast.CallNode:
		name = calledName(n)
	case *ast.BuiltinNode:
		name = n.Name
	}
	if operands := children(node); strings.EqualFold(name, "abs") && len(operands) == 1 {
		return *operands[0]
	}
	return nil
}
