package durability

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// limitFiles bounds how far a server can write into any file, which is what a full disk does to its journal.
func limitFiles(t *testing.T, server *process.Server, bytes uint64) {
	t.Helper()
	var limit unix.Rlimit
	must(t, unix.Prlimit(server.ID(), unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(bytes, limit.Max)
	must(t, unix.Prlimit(server.ID(), unix.RLIMIT_FSIZE, &limit, nil))
}

func TestAFullDiskRefusesBatchesAndLosesNothing(t *testing.T) {
	for _, then := range []string{"room is made", "the server is killed"} {
		t.Run(then, func(t *testing.T) {
			s := newSite(t)
			server, till := working(t, s)
			limitFiles(t, server, 1<<20)
			var err error
			for err == nil && till.done < 100 {
				err = till.send(server.Client)
			}
			if text := fmt.Sprint(err); !strings.HasPrefix(text, "507 ") || !strings.Contains(text, `"detail":"the journal cannot be written`) {
				t.Fatalf("after %d batches: %v", till.done, err)
			}
			if _, err := server.Call(http.MethodGet, "/readyz", nil); !strings.HasPrefix(fmt.Sprint(err), "503 ") {
				t.Errorf("readiness: %v", err)
			}
			_, err = server.Derived("fraud")
			must(t, err)

			full := server
			if then == "room is made" {
				limitFiles(t, server, unix.RLIM_INFINITY)
			} else {
				server.Kill()
				server = s.start(t)
			}
			if till.sendUpTo(t, server.Client, till.done+3); till.repeats > 0 {
				t.Error("a batch that was refused had been applied")
			}
			till.check(t, server.Client, eventClock)
			logs(t, full, `"cannot write the journal"`, "file too large")
		})
	}
}
