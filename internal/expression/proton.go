package expression

import (
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/portent-cep/portent/internal/spelling"
)

func (c *compiler) compileProton() (ast.Node, *term) {
	c.warnOfBareDates()
	tree := c.parseProton()
	if c.failed() || !c.withinSize(tree) {
		return nil, nil
	}
	return tree, c.lowerProton(tree)
}

func (c *compiler) lowerProton(node ast.Node) *term {
	var operands []*term
	for _, child := range children(node) {
		operands = append(operands, c.lowerProton(*child))
	}
	return c.lower(node, operands)
}

// lower is the back end of both syntaxes: it makes the term for a node from the terms
// of its operands.
func (c *compiler) lower(node ast.Node, operands []*term) *term {
	at := node.Location()
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.name(at, n.Value)
	case *ast.ConditionalNode:
		return c.conditional(at, operands[0], operands[1], operands[2])
	case *ast.UnaryNode:
		if n.Operator == "not" {
			return c.not(at, operands[0])
		}
		return c.negate(at, operands[0])
	case *ast.BinaryNode:
		switch left, right := operands[0], operands[1]; {
		case relations[n.Operator] != 0:
			r := relations[n.Operator]
			return c.noted(c.comparison(at, r, left, right), c.comparisonDemands(r, left, right))
		case n.Operator == "and" || n.Operator == "or":
			or := n.Operator == "or"
			return c.noted(c.junction(at, or, left, right), c.junctionDemands(or, left.demands, right.demands))
		case n.Operator == "xor":
			return c.xor(at, left, right)
		default:
			return c.arithmetic(at, operator(n.Operator[0]), left, right)
		}
	case *ast.CallNode:
		if f := c.function(n); f != nil {
			return c.call(at, f, operands)
		}
		return faulty(at)
	}
	v, _ := literalValue(node)
	return constantTerm(at, v)
}

// function finds what a node calls, or reports why it cannot be called so.
func (c *compiler) function(n *ast.CallNode) *function {
	name, at := calledName(n), n.Callee.Location()
	f := findFunction(name)
	switch lower := strings.ToLower(name); {
	case f == nil && unsupported[lower] != "":
		c.errorf(at, "%s is not supported: %s", name, unsupported[lower])
	case f == nil && c.errors >= maxProblems:
	case f == nil:
		c.errorf(at, "there is no function %q%s", clip(name), spelling.Hint(name, functionNames()))
	case !f.takes(len(n.Arguments)):
		c.errorf(n.Location(), "%s takes %s, not %d", f.usage(), f.arity(), len(n.Arguments))
	default:
		return f
	}
	return nil
}

// unsupported gives the reason for each of Proton's functions that Portent leaves out.
var unsupported = func() map[string]string {
	reasons := map[string]string{
		"sizeof": "use ArraySize or Length",
		"sqrt":   "write Power(x, 0.5)",
		"array":  "write an array as {1, 2}",
	}
	for _, name := range []string{"sql", "sqlarray", "exist_sql", "spout_sql"} {
		for _, form := range []string{name, "ps_" + name, "sp_" + name, strings.Replace(name, "_", "_ps_", 1), strings.Replace(name, "_", "_sp_", 1)} {
			reasons[form] = "an expression cannot query a database"
		}
	}
	for name := range strings.FieldsSeq("n uni tri discdist distadd distsub distmul distdiv pdf mean var percentile freq") {
		reasons[name] = "of the functions on distributions there is only CDF"
	}
	return reasons
}()
