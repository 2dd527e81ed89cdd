package web

import (
	"net/http"

	"github.com/portent-cep/portent/server/internal/live"
)

// Rejection returns the problem of a batch that had records but gave no event, and otherwise nil.
func Rejection(receipt live.Receipt) error {
	var p *Problem
	switch {
	case receipt.Unreadable != "":
		p = Errorf(http.StatusBadRequest, "unreadable", "the body cannot be read as events: %s", receipt.Unreadable)
	case receipt.Accepted == 0 && len(receipt.Problems) > 0:
		first := receipt.Problems[0]
		p = Errorf(http.StatusUnprocessableEntity, "no-event-accepted", "no event was accepted; line %d: %s", first.Line, first.Reason)
	default:
		return nil
	}
	p.More = receipt
	return p
}
