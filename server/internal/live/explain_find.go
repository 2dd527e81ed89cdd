package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/server/internal/store"
)

func (n *Network) derivedAt(ctx context.Context, cursor int64) (store.Derived, error) {
	if cursor > n.Cursor() {
		return store.Derived{}, explain.NotFoundError(fmt.Sprintf("no derived event has the cursor %d; the last has %d", cursor, n.Cursor()))
	}
	page, err := n.Derived(ctx, store.Query{After: cursor - 1, Limit: 1})
	if err != nil {
		return store.Derived{}, err
	}
	if len(page.Events) == 0 || page.Events[0].Cursor != cursor {
		return store.Derived{}, explain.NotFoundError(fmt.Sprintf("the derived event at cursor %d is past the store's retention", cursor))
	}
	return page.Events[0], nil
}

// leadOf reads what the writer encoded.
func leadOf(stored store.Derived) explain.Lead {
	lead := explain.Lead{Type: stored.Type, Attributes: map[string]string{}}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(stored.JSON, &members)
	for name, value := range members {
		text := string(value)
		if strings.HasPrefix(text, `"`) {
			_ = json.Unmarshal(value, &text)
		}
		lead.Attributes[name] = text
	}
	lead.ID = lead.Attributes["EventId"]
	if at, err := time.Parse(time.RFC3339, lead.Attributes["DetectionTime"]); err == nil {
		lead.Time = at.UnixMilli()
	} else {
		lead.Type = "" // A year past 9999 is written otherwise, and is searched for.
	}
	return lead
}

// FindAlert returns the cursor of the newest derived event with an id. It asks the index, and searches the store where that has gaps.
func (n *Network) FindAlert(ctx context.Context, id string) (int64, error) {
	wanted, unsearched := appendAlertPrint(nil, id), n.Cursor()
	for _, part := range slices.Backward(n.indexParts(0)) {
		for _, b := range slices.Backward(part()) {
			if cursor, err := n.searchStore(ctx, id, b.after.derived, unsearched); cursor > 0 || err != nil {
				return cursor, err
			}
			for end := len(b.alerts); ; {
				at := bytes.LastIndex(b.alerts[:end], wanted)
				if at < 0 {
					break
				}
				before := b.derivedBefore() + int64(at/alertPrintSize)
				if cursor, err := n.searchStore(ctx, id, before, before+1); cursor > 0 || err != nil {
					return cursor, err
				}
				end = at + alertPrintSize - 1
			}
			unsearched = min(unsearched, b.derivedBefore())
		}
	}
	cursor, err := n.searchStore(ctx, id, 0, unsearched)
	if cursor == 0 && err == nil {
		err = explain.NotFoundError(fmt.Sprintf("no derived event that is still kept has the id %.80q", id))
	}
	return cursor, err
}

// searchStore returns 0 unless an event after one cursor, and up to another, has the id.
func (n *Network) searchStore(ctx context.Context, id string, after, through int64) (int64, error) {
	const pageSize = 4096
	for after < through {
		from := max(after, through-pageSize)
		for next := from; next < through; {
			page, err := n.Derived(ctx, store.Query{After: next, Limit: int(through - next)})
			if err != nil {
				return 0, err
			}
			for _, e := range slices.Backward(page.Events) {
				if bytes.Contains(e.JSON, []byte(id)) && leadOf(e).ID == id {
					return e.Cursor, nil
				}
			}
			if next = page.Next; page.Missed > 0 || len(page.Events) == 0 {
				after = from // Nothing older is kept.
			}
			if len(page.Events) == 0 {
				break
			}
		}
		through = from
	}
	return 0, nil
}
