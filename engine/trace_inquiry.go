package engine

import "github.com/portent-cep/portent/internal/agent"

// Asked is for the rule's agent.
func (w *watch) Asked() []string {
	if inquirer, ok := w.Observer.(agent.Inquirer); ok {
		return inquirer.Asked()
	}
	return nil
}

// Concerns is for the rule's agent.
func (w *watch) Concerns(match bool) { w.Observer.(agent.Inquirer).Concerns(match) }

// Dropped is for the rule's agent.
func (w *watch) Dropped() { agent.Dropped(w.Observer) }
