package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	// A search stops when it has read maxSearched events, or passed maxStretches stretches of cursors, and says where.
	maxSearched  = 100_000
	maxStretches = 2000
	stretchSize  = 4096
	maxFoundSize = 16 << 20
	maxWords     = 16
)

// searchRequest is a body and not a query, because its text may be a sensitive value.
type searchRequest struct {
	Text     string
	Types    []string
	Except   []string
	From, To *int64
	Through  *int64
	Limit    int
	Count    bool
}

// finder walks backwards through the derived events.
type finder struct {
	searchRequest
	words [][]byte

	found      []json.RawMessage
	foundSize  int
	pageIsFull bool
	// older is the Through of the next page, or 0 if there is none.
	older int64
	bars  histogram
}

func (a *API) search(w http.ResponseWriter, c *call, n *live.Network) error {
	f := finder{found: []json.RawMessage{}}
	if err := a.readCommand(w, c, &f.searchRequest, `{"text": "berlin", "types": ["Large"], "from": 1772366400000, "limit": 100}`); err != nil {
		return err
	}
	through := n.Cursor()
	f.words, f.Limit = bytes.Fields([]byte(strings.ToLower(f.Text))), min(cmp.Or(f.Limit, defaultLimit), maxLimit)
	switch {
	case len(f.words) > maxWords || len(f.Types)+len(f.Except) > maxListed:
		return web.BadRequest("a search may have up to %d words and 1,000 types", maxWords)
	case f.Limit < 0 || f.Through != nil && *f.Through < 0:
		return web.BadRequest(`"limit" and "through" cannot be negative`)
	case f.Through != nil && *f.Through > through:
		return live.ErrCursorAhead
	case f.Through != nil:
		through = *f.Through
	}
	if err := n.Settle(c.Context()); err != nil {
		return err
	}
	unread, err := f.walk(c.Context(), n.Store(), through)
	if err != nil {
		return err
	}
	answer := map[string]any{"events": f.found, "through": through, "older": f.older}
	if f.Count {
		answer["counts"] = map[string]any{"step": f.bars.step(), "bars": f.bars.list(), "complete": unread == 0}
	}
	return web.JSON(w, http.StatusOK, answer)
}

// walk returns the newest cursor that it has left unread, or 0.
func (f *finder) walk(ctx context.Context, events *store.Network, through int64) (int64, error) {
	for read, stretches := 0, 0; through > 0 && read < maxSearched && stretches < maxStretches && (f.Count || !f.pageIsFull); stretches++ {
		q := store.Query{After: max(through-stretchSize, 0), Through: through, Types: f.Types, From: f.From, To: f.To}
		var stretch []store.Derived
		for through = q.After; q.After < q.Through; {
			page, err := events.Derived(ctx, q)
			if err != nil {
				return 0, err
			}
			if stretch, q.After = append(stretch, page.Events...), page.Next; page.Missed > 0 {
				through = 0 // retention has deleted the rest
			}
			if len(page.Events) == 0 {
				break
			}
		}
		for _, e := range slices.Backward(stretch) {
			f.consider(e)
		}
		read += len(stretch)
	}
	if !f.pageIsFull {
		f.older = through
	}
	return through, nil
}

func (f *finder) consider(e store.Derived) {
	if f.pageIsFull && !f.Count || slices.Contains(f.Except, e.Type) || !hasWords(e.JSON, f.words) {
		return
	}
	if f.Count {
		f.bars.add(e.Type, e.Occurred)
	}
	if !f.pageIsFull {
		f.found, f.foundSize = append(f.found, withCursor(nil, e)), f.foundSize+len(e.JSON)
		f.older, f.pageIsFull = e.Cursor-1, len(f.found) == f.Limit || f.foundSize > maxFoundSize
	}
}

// hasWords reports whether each word, in lower case, is within one of an event's values.
func hasWords(event []byte, words [][]byte) bool {
	hasAll := func(text []byte) bool {
		text = bytes.ToLower(text)
		return !slices.ContainsFunc(words, func(word []byte) bool { return !bytes.Contains(text, word) })
	}
	if len(words) == 0 {
		return true
	}
	// Without an escape, the values stand in the JSON as they are, and most events need not be decoded.
	if !bytes.ContainsRune(event, '\\') && !hasAll(event) {
		return false
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(event))
	decoder.UseNumber()
	return decoder.Decode(&decoded) == nil && hasAll(appendValues(nil, decoded))
}

func appendValues(text []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, member := range value {
			text = appendValues(text, member)
		}
	case []any:
		for _, item := range value {
			text = appendValues(text, item)
		}
	default:
		text = fmt.Appendln(text, value)
	}
	return text
}
