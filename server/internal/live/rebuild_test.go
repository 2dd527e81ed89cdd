package live

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/portent-cep/portent/server/internal/store"
)

func TestALostStoreIsRebuiltFromWhatRetentionHasLeft(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SegmentSize, r.config.Journal.Bytes = 1, 1
		r.start(eventClock, echoC, aThenB)
		r.post("A@0 a")
		for i := 1; i <= 4; i++ {
			r.post(fmt.Sprintf("C@%d c", i))
			r.settle()
			r.snapshot()
		}
		r.main().prune()
		pattern := r.config.Folder.StorePath() + "*"
		r.crash()
		files, err := filepath.Glob(pattern)
		must(t, err)
		for _, file := range files {
			must(t, os.Remove(file))
		}

		r.config.RebuildStore = true
		r.open()
		r.post("B@5 a")
		page, err := r.main().Derived(t.Context(), store.Query{Limit: 10})
		must(t, err)
		equal(t, "missed, and the last cursor", []int64{page.Missed, page.Next}, []int64{3, 5})
		r.expect("4 c", "5 A then B for a")
		_, err = r.main().Store().Version(t.Context(), 1)
		must(t, err)
	})
}
