package api

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"

	"github.com/portent-cep/portent/server/internal/web"
)

//go:embed openapi/*.json
var descriptionParts embed.FS

// description is the OpenAPI document: a part for each group of routes, merged.
var description = sync.OnceValue(func() []byte {
	whole := map[string]any{}
	names, _ := fs.Glob(descriptionParts, "openapi/*.json")
	for _, name := range names {
		var part map[string]any
		text, _ := descriptionParts.ReadFile(name)
		if err := json.Unmarshal(text, &part); err != nil {
			panic(name + ": " + err.Error())
		}
		mergeInto(whole, part)
	}
	text, _ := json.MarshalIndent(whole, "", "  ")
	return text
})

func mergeInto(whole, part map[string]any) {
	for name, value := range part {
		if inner, known := whole[name].(map[string]any); known {
			mergeInto(inner, value.(map[string]any))
		} else {
			whole[name] = value
		}
	}
}

func describe(w http.ResponseWriter, _ *http.Request) {
	web.Write(w, http.StatusOK, "application/json", description())
}
