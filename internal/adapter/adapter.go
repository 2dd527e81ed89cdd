// Package adapter holds what a network's producers and consumers mean: where each
// reads or writes, and in which form. Its callers decide when they run and what they
// may reach.
//
// A URL or a token may hold a secret. No error of this package, and no Message, has
// more of one than its scheme, host and port.
package adapter

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/model"
)

// ErrUnsupported marks an adapter of a type that Portent cannot run.
var ErrUnsupported = errors.New("Portent has no adapter of this type") //nolint:staticcheck // It is a name.

// Adapter is what producers and consumers share.
type Adapter struct {
	Name, Type string
	// Inactive is why it cannot run. If nil, either Path or Endpoint is set.
	Inactive error
	// Path is a file's, with the host's separators. It may be relative.
	Path     string
	Endpoint *Endpoint

	properties properties
}

// Is reports whether the adapter has exactly the type and the properties of a declared one.
func (a *Adapter) Is(declared model.Adapter) bool {
	return a.Type == declared.Type && maps.Equal(a.properties, declared.Properties)
}

// properties looks names up in any case.
type properties map[string]string

func (p properties) get(name string) string { return strings.TrimSpace(p[strings.ToLower(name)]) }

// duration reads milliseconds.
func (p properties) duration(name string, otherwise time.Duration) (time.Duration, error) {
	const most = 365 * 24 * time.Hour
	if p.get(name) == "" {
		return otherwise, nil
	}
	ms, err := strconv.ParseInt(p.get(name), 10, 64)
	if err != nil || ms < 0 || ms > most.Milliseconds() {
		return 0, fmt.Errorf("%s must be whole milliseconds, up to a year", name)
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// describe adds the adapter's name to those taken. Progress is kept by name, so each must have its own.
func describe(declared model.Adapter, taken map[string]bool) Adapter {
	a := Adapter{Name: declared.Name, Type: declared.Type, properties: declared.Properties}
	switch {
	case a.Type != "File" && a.Type != "Timed" && a.Type != "Rest":
		a.Inactive = ErrUnsupported
	case taken[a.Name]:
		a.Inactive = errors.New("an earlier one has the same name")
	case a.Type == "Rest":
		a.Endpoint, a.Inactive = newEndpoint(declared.Properties)
	default:
		a.Path, a.Inactive = localPath(properties(declared.Properties).get("filename"))
	}
	taken[a.Name] = true
	return a
}

var windowsRoot = regexp.MustCompile(`^([A-Za-z]:[/\\]|\\)`)

// localPath takes a backslash for a separator on every system, since most networks were written on Windows.
func localPath(filename string) (string, error) {
	switch {
	case filename == "":
		return "", errors.New("it has no filename")
	case filepath.Separator == '/' && windowsRoot.MatchString(filename):
		return "", fmt.Errorf("its filename, %#q, is a place on a Windows machine", filename)
	}
	return filepath.Clean(strings.ReplaceAll(filename, `\`, "/")), nil
}
