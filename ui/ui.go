// Package ui holds the dashboard's built files. Its source lies beside them; docs/dashboard.md says how to build it.
package ui

import (
	"embed"
	"io/fs"
)

//go:embed dist
var built embed.FS

// Files has index.html, and under assets the files that it loads, each with a hash of its content in its name.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist")
	return files
}
