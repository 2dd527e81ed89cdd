package expression

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
)

// parser reads Proton's syntax into an expr-lang tree, whose operators keep Proton's
// meaning. After an error it sees only the end, and so unwinds with no further checks.
type parser struct {
	*compiler
	tokens []token
	// last is the location of the token before tokens[0].
	last  file.Location
	depth int
	// bracketed is the node that the latest pair of parentheses held.
	bracketed ast.Node
}

// The binary operators that group to the left, loosest first. Each has its own level,
// so that `a * b / c` is `a * (b / c)`.
var (
	logicLevels      = []string{"or", "xor", "and"}
	arithmeticLevels = []string{"+", "-", "*", "/"}
)

func (c *compiler) parseProton() ast.Node {
	p := &parser{compiler: c, tokens: c.lex()}
	tree := p.expression()
	if p.peek().kind != endToken {
		p.unexpected("an operator")
	}
	return tree
}

func (p *parser) peek() token {
	if p.failed() {
		return token{kind: endToken, at: p.last}
	}
	return p.tokens[0]
}

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endToken {
		p.tokens, p.last = p.tokens[1:], t.at
	}
	return t
}

func (p *parser) accept(sign string) bool {
	if !p.peek().is(sign) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(sign string) {
	if !p.accept(sign) {
		p.unexpected(fmt.Sprintf("%q", sign))
	}
}

func (p *parser) unexpected(wanted string) {
	switch t := p.peek(); {
	case p.failed():
	case t.kind == endToken:
		p.errorf(p.last, "expected %s after this, but the expression ends", wanted)
	default:
		p.errorf(t.at, "expected %s, found %q", wanted, clip(p.source[t.at.From:t.at.To]))
	}
}

// from gives node the location from start to the last token read.
func (p *parser) from(start token, node ast.Node) ast.Node {
	node.SetLocation(file.Location{From: start.at.From, To: max(start.at.From, p.last.To)})
	return node
}

// nested runs parse one level deeper, after the token that opens the level.
func (p *parser) nested(parse func() ast.Node) ast.Node {
	if p.depth++; p.depth > maxNesting && !p.failed() {
		p.refuseNesting(p.last)
	}
	node := parse()
	p.depth--
	return node
}

// expression reads what may begin with a `not` that covers all the rest.
func (p *parser) expression() ast.Node {
	start := p.peek()
	if !p.accept("not") {
		return p.binary(logicLevels, p.comparison)
	}
	operand := p.nested(p.expression)
	if b, ok := operand.(*ast.BinaryNode); ok && operand != p.bracketed && writtenLogic(b) && !p.failed() {
		p.warnf(start.at, "a leading %q negates everything to its right, the %q included; use parentheses to show what is meant",
			p.source[start.at.From:start.at.To], b.Operator)
	}
	return p.from(start, &ast.UnaryNode{Operator: "not", Node: operand})
}

// writtenLogic tells a written and, or or xor from the and that links a chain of
// comparisons, whose sides overlap.
func writtenLogic(b *ast.BinaryNode) bool {
	isLogic := b.Operator == "and" || b.Operator == "or" || b.Operator == "xor"
	return isLogic && b.Left.Location().To <= b.Right.Location().From
}

func (p *parser) binary(levels []string, operand func() ast.Node) ast.Node {
	if len(levels) == 0 {
		return operand()
	}
	start := p.peek()
	left := p.binary(levels[1:], operand)
	for p.accept(levels[0]) {
		left = p.from(start, &ast.BinaryNode{Operator: levels[0], Left: left, Right: p.binary(levels[1:], operand)})
	}
	return left
}

// comparison reads `a < b = c` as `a < b and b = c`, in which both share the node b.
func (p *parser) comparison() ast.Node {
	first := p.peek()
	start, left := first, p.concatenation()
	var chain ast.Node
	for p.peek().kind == signToken && relations[p.peek().text] != 0 {
		operator, rightStart := p.next().text, p.peek()
		right := p.concatenation()
		link := p.from(start, &ast.BinaryNode{Operator: operator, Left: left, Right: right})
		if chain != nil {
			link = p.from(first, &ast.BinaryNode{Operator: "and", Left: chain, Right: link})
		}
		chain, start, left = link, rightStart, right
	}
	if chain == nil {
		return left
	}
	return chain
}

func (p *parser) concatenation() ast.Node {
	start := p.peek()
	pieces := []ast.Node{p.binary(arithmeticLevels, p.infix)}
	for p.accept("++") {
		pieces = append(pieces, p.binary(arithmeticLevels, p.infix))
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	return p.from(start, callNode(token{text: "Concat", at: start.at}, pieces...))
}

// infix reads `x name y` as `name(x, y)`.
func (p *parser) infix() ast.Node {
	start := p.peek()
	left := p.operand()
	for p.peek().kind == nameToken && !strings.Contains(p.peek().text, ".") {
		if strings.EqualFold(p.peek().text, "is") {
			p.errorf(p.peek().at, `"is" is not in Proton's syntax; write IsNull(a) or not IsNull(a), or = to compare`)
			break
		}
		if findFunction(p.peek().text) == nil && !startsOperand(p.tokens[1]) {
			break
		}
		name := p.next()
		left = p.from(start, callNode(name, left, p.operand()))
	}
	return left
}

func callNode(name token, arguments ...ast.Node) ast.Node {
	callee := &ast.IdentifierNode{Value: name.text}
	callee.SetLocation(name.at)
	return &ast.CallNode{Callee: callee, Arguments: arguments}
}
