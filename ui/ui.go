// Package ui holds the dashboard's built files. Its source lies beside them; docs/dashboard.md says how to build it.
package ui

import (
	"embed"
	"io/fs"
)

//go:embed dist
var built embed.FS

// Files has index.html, and under assets the licences and the files that it loads, which have a hash in their names.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist")
	return files
}
