package bridge

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/portent-cep/portent/internal/adapter"
)

// reach is what adapters may touch. Trusted ones are those that the server's operator gave.
type reach struct {
	folders    []string
	hosts      []host
	dataFolder string
}

// host has no port if any is allowed.
type host struct{ name, port string }

func newReach(config Config) (*reach, error) {
	r := &reach{dataFolder: config.DataFolder}
	for _, folder := range config.Folders {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("adapters cannot be allowed %q, which is not a folder", folder)
		}
		r.folders = append(r.folders, realPath(folder))
	}
	for i, text := range config.Hosts {
		h, ok := parseHost(text)
		if !ok {
			// It may be a URL with a password.
			return nil, fmt.Errorf("allowed host %d is not of the form host or host:port, such as example.org:8080", i+1)
		}
		r.hosts = append(r.hosts, h)
	}
	return r, nil
}

func parseHost(text string) (h host, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	var err error
	if h.name, h.port, err = net.SplitHostPort(text); err != nil {
		h.name = strings.Trim(text, "[]")
	} else if _, err := strconv.ParseUint(h.port, 10, 16); err != nil {
		return h, false
	}
	return h, net.ParseIP(h.name) != nil || h.name != "" && !strings.ContainsAny(h.name, "/@:*?#, ")
}

// check says why an adapter may not run, if so.
func (r *reach) check(a *adapter.Adapter, trusted bool) error {
	if a.Endpoint == nil {
		_, _, err := r.locate(a.Path, trusted)
		return err
	}
	name, port := a.Endpoint.Host()
	if trusted || slices.Contains(r.hosts, host{name, port}) || slices.Contains(r.hosts, host{name: name}) {
		return nil
	}
	return fmt.Errorf("%s is not among the hosts that the server allows", net.JoinHostPort(name, port))
}

// locate returns a folder that may be reached, and the file's name within it, without links.
func (r *reach) locate(path string, trusted bool) (folder, name string, err error) {
	resolved := realPath(path)
	folder, name = filepath.Split(resolved)
	if !trusted {
		folder = ""
		for _, allowed := range r.folders {
			if within, err := filepath.Rel(allowed, resolved); err == nil && filepath.IsLocal(within) {
				folder, name = allowed, within
			}
		}
	}
	switch {
	case folder == "":
		return "", "", fmt.Errorf("%q is outside the folders that the server allows", path)
	case r.inDataFolder(resolved):
		return "", "", fmt.Errorf("%q is in the server's data folder", path)
	}
	return folder, name, nil
}

// inDataFolder compares folders and not names, which a file system may take in any case.
func (r *reach) inDataFolder(path string) bool {
	data, err := os.Stat(r.dataFolder)
	for ; err == nil; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, data) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

// realPath follows the links of as much of a path as exists.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

var errNotRegular = errors.New("it is not an ordinary file")

// open checks the path anew, since links may have changed. Should one change again, os.Root still holds.
func (r *reach) open(path string, trusted bool, flags int) (*os.File, error) {
	folder, name, err := r.locate(path, trusted)
	if err != nil {
		return nil, err
	}
	file, err := openRegular(folder, name, flags)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %q: %w", path, err)
	}
	return file, nil
}

func openRegular(folder, name string, flags int) (*os.File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// A link that is left leads to no file yet, so nothing has checked where.
	if info, err := root.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	// A named pipe that came since would otherwise hold the call for good.
	return root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o640)
}
