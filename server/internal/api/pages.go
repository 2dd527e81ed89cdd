package api

import (
	"net/http"

	"github.com/portent-cep/portent/server/internal/web"
)

func writeText(w http.ResponseWriter, text string) {
	web.Write(w, http.StatusOK, "text/plain; charset=utf-8", []byte(text))
}

// ready needs no token, so it names no network and no cause.
func (a *API) ready(w http.ResponseWriter, _ *http.Request) error {
	unready := func(code, detail string) error {
		return &web.Problem{Status: http.StatusServiceUnavailable, Code: code, Detail: detail}
	}
	select {
	case <-a.stopping:
		return unready("closing", "the server is stopping")
	default:
	}
	if !a.config.Cluster.Ready() {
		return unready("starting", "the server is joining its cluster")
	}
	if a.kit.Keeper.StoreError() != nil {
		return unready("store", "the store does not answer")
	}
	for _, n := range a.config.Networks.List() {
		switch status := n.Status(); {
		case status.JournalError != nil:
			return unready("journal", "a network's journal cannot be written")
		case status.StoreError != nil:
			return unready("store", "the store cannot be written")
		}
	}
	writeText(w, "ready\n")
	return nil
}
