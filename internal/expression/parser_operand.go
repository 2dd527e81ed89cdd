package expression

import (
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/portent-cep/portent/internal/event"
)

func startsOperand(t token) bool {
	return t.kind != endToken && (t.kind != signToken || slices.Contains([]string{"(", "{", "-", "if", "true", "false", "null"}, t.text))
}

func (p *parser) operand() ast.Node {
	if literal := p.literal(); literal != nil {
		return literal
	}
	start := p.peek()
	switch {
	case start.kind == nameToken:
		p.next()
		if p.accept("(") {
			return p.from(start, p.nested(func() ast.Node { return callNode(start, p.arguments()...) }))
		}
		return p.from(start, &ast.IdentifierNode{Value: start.text})
	case p.accept("("):
		inner := p.nested(p.expression)
		if p.peek().is(",") {
			p.errorf(p.peek().at, `expected ")", found ","; a list is written in braces, as in {'a', 'b'}`)
		}
		p.expect(")")
		p.bracketed = inner
		return inner
	case p.accept("-"):
		return p.from(start, &ast.UnaryNode{Operator: "-", Node: p.nested(p.operand)})
	case p.accept("not"):
		return p.from(start, &ast.UnaryNode{Operator: "not", Node: p.nested(p.comparison)})
	case p.accept("if"):
		return p.nested(func() ast.Node { return p.conditional(start) })
	}
	p.unexpected("a value")
	return &ast.NilNode{}
}

func (p *parser) arguments() []ast.Node {
	if p.accept(")") {
		return nil
	}
	arguments := []ast.Node{p.expression()}
	for p.accept(",") {
		arguments = append(arguments, p.expression())
	}
	if !p.accept(")") {
		p.unexpected(`"," or ")"`)
	}
	return arguments
}

// conditional reads what follows `if` or `elseif`.
func (p *parser) conditional(start token) ast.Node {
	node := &ast.ConditionalNode{Cond: p.expression()}
	p.expect("then")
	node.Exp1 = p.expression()
	if next := p.peek(); p.accept("elseif") {
		node.Exp2 = p.conditional(next)
	} else {
		p.expect("else")
		node.Exp2 = p.expression()
		p.expect("endif")
	}
	return p.from(start, node)
}

// literal returns nil, having read nothing, if no literal comes next.
func (p *parser) literal() ast.Node {
	start := p.peek()
	switch {
	case start.kind == numberToken:
		return p.from(start, p.number(""))
	case start.is("-") && p.tokens[1].kind == numberToken:
		return p.from(start, p.number(p.next().text))
	case start.kind == stringToken:
		return p.from(start, &ast.StringNode{Value: p.next().text})
	case start.kind == dateToken:
		ms, _ := parseDateLiteral(p.next().text, p.zone)
		date, err := dateResult(ms)
		if err != nil {
			p.errorf(start.at, "%v", err)
		}
		return p.from(start, &ast.ConstantNode{Value: date})
	case p.accept("true"), p.accept("false"):
		return p.from(start, &ast.BoolNode{Value: start.text == "true"})
	case p.accept("null"):
		return p.from(start, &ast.NilNode{})
	case p.accept("{"):
		return p.from(start, p.nested(p.array))
	}
	return nil
}

func (p *parser) number(sign string) ast.Node {
	t := p.next()
	if strings.ContainsAny(t.text, ".eE") {
		x, err := strconv.ParseFloat(sign+t.text, 64)
		if err != nil {
			p.errorf(t.at, "this number is too large for a double")
		}
		return &ast.FloatNode{Value: x}
	}
	n, err := strconv.ParseInt(sign+t.text, 10, 64)
	if err != nil {
		p.errorf(t.at, "this number is too large for a 64-bit integer; add .0 for a double, or quotes for text")
	}
	// An IntegerNode holds an int, which may have 32 bits.
	return &ast.ConstantNode{Value: event.IntValue(n)}
}

// array reads what follows `{`.
func (p *parser) array() ast.Node {
	var elements []event.Value
	for more := true; more; more = p.accept(",") {
		v, ok := literalValue(p.literal())
		if !ok || p.failed() {
			p.unexpected("a literal")
			break
		}
		if len(elements) > 0 && v.Kind() == event.Array != (elements[0].Kind() == event.Array) || typeOf(v).dimension > 1 {
			p.errorf(p.last, "an array holds either values or arrays of values")
		}
		// An integer becomes a double unless that would change it, as it would a long id.
		if v.Is(event.Int) && compareNumbers(v, event.DoubleValue(float(v))) == equal {
			v = event.DoubleValue(float(v))
		}
		elements = append(elements, v)
	}
	if !p.accept("}") {
		p.unexpected(`"," or "}"`)
	}
	return &ast.ConstantNode{Value: event.ArrayValue(elements)}
}
