package client

import (
	"errors"
	"net/http"
	"net/url"
)

// Passing reports whether a call failed as it does while a server restarts or is busy.
func Passing(err error) bool {
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		return refusal.Status >= http.StatusInternalServerError
	}
	return errors.As(err, new(*url.Error))
}
