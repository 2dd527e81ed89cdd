package expression

import "github.com/expr-lang/expr/ast"

func (c *compiler) compileExpr() (ast.Node, *term) {
	c.errorf(c.everything(), "expr-lang's syntax is not supported yet")
	return nil, nil
}
