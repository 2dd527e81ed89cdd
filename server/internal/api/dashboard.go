package api

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/portent-cep/portent/server/internal/web"
	"github.com/portent-cep/portent/ui"
)

// screens are the first segments of the dashboard's URLs. What lies below them is the page's to route.
var screens = []string{"networks", "studio", "desk"}

// contentPolicy has a nonce only for the style sheets that the rule editor makes as it runs.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-NONCE'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// assetTypes does not leave it to the host's table, which on Windows may call a script plain text.
var assetTypes = map[string]string{
	".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".txt": "text/plain; charset=utf-8",
	".json": "application/json", ".svg": "image/svg+xml", ".woff2": "font/woff2",
}

// mountDashboard answers only what no route does, so that Proton's routes, which begin with any name, keep their answers.
func (a *API) mountDashboard() {
	notFound := a.router.NotFoundHandler()
	a.router.Get("/", a.servePage)
	a.router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch file, isAsset := assets()[r.URL.Path]; {
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			notFound(w, r)
		case isAsset:
			file().serve(w, r)
		case slices.Contains(screens, first):
			a.servePage(w, r)
		default:
			notFound(w, r)
		}
	})
}

var pageText = sync.OnceValue(func() string {
	text, _ := fs.ReadFile(ui.Files(), "index.html")
	return string(text)
})

// servePage says whether a token is needed, which spares the page a request that is bound to fail.
func (a *API) servePage(w http.ResponseWriter, _ *http.Request) {
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", strings.Replace(contentPolicy, "NONCE", nonce, 1))
	w.Header().Set("Referrer-Policy", "no-referrer")
	page := strings.NewReplacer("{nonce}", nonce, "{needs-token}", strconv.FormatBool(a.kit.Keeper.Local() == nil)).Replace(pageText())
	web.Write(w, http.StatusOK, "text/html; charset=utf-8", []byte(page))
}

type asset struct {
	contentType    string
	plain, gzipped []byte
}

// assets are by URL. Each is compressed when it is first asked for.
var assets = sync.OnceValue(func() map[string]func() asset {
	byURL := map[string]func() asset{}
	names, _ := fs.Glob(ui.Files(), "assets/*")
	for _, name := range names {
		byURL["/"+name] = sync.OnceValue(func() asset {
			plain, _ := fs.ReadFile(ui.Files(), name)
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, _ = packer.Write(plain)
			_ = packer.Close()
			return asset{assetTypes[path.Ext(name)], plain, packed.Bytes()}
		})
	}
	return byURL
})

func (f asset) serve(w http.ResponseWriter, r *http.Request) {
	if path.Ext(r.URL.Path) != ".txt" { // the licences have no hash in their name
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("Vary", "Accept-Encoding")
	body := f.plain
	if len(f.gzipped) < len(f.plain) && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		body = f.gzipped
	}
	web.Write(w, http.StatusOK, f.contentType, body)
}
