package server

import (
	"os"
	"strings"
	"testing"

	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
)

func TestASaveKeepsTheOperatorsAdaptersAndWarnsOfOthers(t *testing.T) {
	config := ordersConfig(t)
	t.Chdir(t.TempDir())
	file := func(name, path string) string { return at.Adapter(name, "File", "filename="+path, "formatter=tag") }
	at.Write(t, "in", "")
	rules := string(at.Orders(file("p", "in"), file("c", "out")))
	config.Adapters, config.Rules["orders"] = true, []byte(rules)
	const metric = `portent_adapter_inactive{adapter="c",network="orders",role="consumer"} `

	// The second round starts from a snapshot.
	var s *runningServer
	for range 2 {
		if s != nil {
			s.stop()
		}
		s = runServer(t, config)
		s.call("PUT "+ordersPath, rules, `"warnings":[]`)
		s.call("GET /metrics", "", metric+"0")
	}
	const warning = `"path":"$.epn.consumers[0]","message":"the consumer \"c\" is inactive in this version: ` +
		`\"PATH\" is outside the folders that the server allows"`
	s.call("PUT "+ordersPath+"?dryRun", string(at.Orders("", file("c", "in"))), strings.Replace(warning, "PATH", "in", 1))
	s.call("PUT "+ordersPath, string(at.Orders("", file("c", "other"))), strings.Replace(warning, "PATH", "other", 1))
	s.call("GET /metrics", "", metric+"1")
	s.call("POST "+ordersPath+"/versions/1/rollback", "", `"warnings":[]`)
	s.call("GET /metrics", "", metric+"0")
	if _, err := os.Stat("other"); err == nil {
		t.Error("a consumer that the operator did not give has made its file")
	}
}
