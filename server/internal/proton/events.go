package proton

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

var forms = map[string]string{
	"application/json": source.ProtonJSON, "text/json": source.ProtonJSON,
	"application/xml": source.ProtonXML, "text/xml": source.ProtonXML,
	"text/plain": source.ProtonTags,
}

// postEvents goes by the Content-Type unless the path has a form of its own.
func (p *routes) postEvents(pathForm string) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		n, err := p.network(web.Param(r, "instance"))
		if err != nil {
			return err
		}
		defer n.Busy()()
		mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
		form := cmp.Or(pathForm, forms[strings.ToLower(strings.TrimSpace(mediaType))])
		if form == "" {
			return web.Errorf(http.StatusUnsupportedMediaType, "unsupported-media-type",
				"send an event as application/json, text/plain or application/xml")
		}
		body, release, err := p.Kit.ReadBody(w, r, web.MaxEvents)
		if err != nil {
			return err
		}
		defer release()
		if len(bytes.TrimSpace(body)) == 0 {
			return web.BadRequest("the body is empty")
		}
		receipt, err := n.Post(r.Context(), live.Batch{Body: body, File: form, Source: web.Actor(r), Key: r.Header.Get("Idempotency-Key")})
		if err != nil {
			return err
		}
		return web.Rejection(receipt)
	}
}
