package expression

import (
	"errors"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	exprcompiler "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	exprparser "github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/portent-cep/portent/internal/event"
)

// machine is expr's VM with the state of one run.
type machine struct {
	vm  vm.VM
	env *Env
	// read has the names that this run has converted, so that a loop converts each once.
	read map[string]any
	// failure is the error of a hook, which is fit to show as it is.
	failure error
}

const hookName = "$hook"

// hook is Go code that stands in for a node.
type hook func(m *machine, args []any) (any, error)

// onMachine compiles a tree for expr's VM.
func (r *resolver) onMachine(node ast.Node) *term {
	at := node.Location()
	g := &guard{resolver: r, readBy: map[ast.Node]*term{}}
	g.rewrite(&node)

	config := conf.CreateNew()
	config.Functions[hookName] = &builtin.Function{Name: hookName, Func: func(args ...any) (any, error) {
		m := args[0].(*machine)
		result, err := g.hooks[args[1].(int)](m, args[2:])
		m.failure = err
		return result, err
	}}
	program, err := exprcompiler.Compile(&exprparser.Tree{Node: node}, config)
	if err != nil {
		_, message := describe(err)
		r.errorf(at, "%s", message)
		return faulty(at)
	}
	c := r.compiler
	return &term{at: at, typ: anyType, eval: func(env *Env) (event.Value, error) {
		m := env.startMachine()
		result, err := m.vm.Run(program, m)
		if m.failure != nil {
			return fail(m.failure)
		}
		if err != nil {
			return fail(c.machineFailure(err))
		}
		v, err := fromGo(env, result, 0)
		if err != nil {
			return fail(c.site(at).fail(err))
		}
		return v, nil
	}}
}

func (env *Env) startMachine() *machine {
	if env.machine == nil {
		env.machine = &machine{vm: vm.VM{MemoryBudget: maxMemory / valueSize}, read: map[string]any{}}
	}
	m := env.machine
	m.env, m.failure = env, nil
	clear(m.read)
	return m
}

var (
	errNullOperand = errors.New("an operand is null")
	errOperands    = errors.New("this cannot be done with these values")

	// machineFailures recognises the VM's messages, which may quote values, by how they start.
	machineFailures = []struct {
		start string
		cause error
	}{
		{"memory budget exceeded", errMemory},
		{"index out of range", errIndex},
		{"runtime error: integer divide by zero", errDivideByZero},
		{"interface conversion: interface {} is nil", errNullOperand},
	}
)

func (c *compiler) machineFailure(err error) error {
	at, message := describe(err)
	cause := errOperands
	if strings.Contains(message, "<nil>") {
		cause = errNullOperand
	}
	for _, known := range machineFailures {
		if strings.HasPrefix(message, known.start) {
			cause = known.cause
		}
	}
	return c.site(at).fail(cause)
}
