package bridge

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
)

// copier is a network that reads the file in, and writes its orders' ids to out.
func copier(kind string, properties ...string) []byte {
	return at.Orders(at.Adapter("p", kind, append([]string{"filename=in", "formatter=tag"}, properties...)...), idsTo("c", "out"))
}

func TestAFileIsReadOnceThroughRestartsAndRuleChanges(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		var ids []string
		for i := range 6000 {
			ids = append(ids, strconv.Itoa(i))
		}
		text := "\uFEFF" + strings.ReplaceAll(orders(ids...), "\n", "\r\n")
		r.save(copier("File", "pollingInterval=100"), true)
		for round := 0; text != ""; round++ {
			// The pieces end anywhere, and some are longer than one read.
			n := min(len(text), random.IntN([]int{30, 700, 3000}[round%3]))
			if round == 40 {
				n = usualRead + 1000
			}
			if round > 40 {
				n = min(len(text), 10*n)
			}
			r.append("in", text[:n])
			text = text[n:]
			switch r.pass(random.Float64() / 4); random.IntN(6) {
			case 0:
				r.restart()
			case 1:
				r.save(copier("File", "pollingInterval=100", fmt.Sprint("round=", round)), true)
			}
		}
		r.pass(1)
		r.wantFile("out", strings.Join(ids, " "))
		r.wantRefusals()
	})
}

func TestALastLineWithoutALineBreak(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.append("in", orders("a")+"Name=Order;id=b")
		r.save(copier("File"), true)
		r.pass(4)
		r.append("in", "b")
		r.pass(4)
		r.wantFile("out", "a")
		r.pass(3)
		r.wantFile("out", "a bb")

		// One that is no event waits for its end, however long.
		r.append("in", "\nName=Or")
		r.pass(60)
		r.append("in", "der;id=c\n")
		r.pass(2)
		r.wantFile("out", "a bb c")

		// JSON shows where it ends.
		r.append("in", `{"Name":"Order","id":"d"}`)
		r.save(copier("File", "formatter=json"), true)
		r.pass(0.2)
		r.wantFile("out", "a bb c d")
		r.wantRefusals()
	})
}

func TestAFileThatIsEmptiedOrReplaced(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.save(copier("File"), true)
		for _, change := range []func(){
			func() { r.append("in", orders("a", "b")) },
			func() { at.Write(r.T, "in", "") },
			func() { r.append("in", orders("a", "b")) },
			func() { at.Write(r.T, "in", orders("c", "d", "e")) },
			// An editor saves a longer copy in its place.
			func() { at.Write(r.T, "copy", orders("c", "d", "e", "f")); r.must(os.Rename("copy", "in")) },
			// It is rotated, and its writer takes a while to notice.
			func() { r.must(os.Rename("in", "old")); r.append("in", "") },
			func() { r.append("old", orders("g")+"Name=Order;id=h"); r.append("in", orders("i")) },
			func() { r.stop(); at.Write(r.T, "in", orders("j")); r.start() },
		} {
			change()
			r.pass(7)
		}
		r.wantFile("out", "a b a b c d e f g h i j")
	})
}

func TestBadLinesAreKeptAndPassed(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.append("in", orders("a")+"rubbish\n"+strings.Repeat("x", 3<<20))
		r.save(copier("File", "+Order Order.id == 'dropped'"), true)
		r.restart()
		r.append("in", orders("end of the long line", "dropped", "b"))
		r.pass(2)
		r.wantFile("out", "a b")
		r.wantRefusals("producer p|refused|tag 1 is not of the form name=value|rubbish",
			"producer p|refused|the record is longer than the limit of 1 MiB|")

		at.Write(r.T, "in", strings.ReplaceAll(orders("c", "d"), "\n", "\r"))
		r.pass(7)
		r.wantFile("out", "a b c d")
		at.Write(r.T, "in", "\xff\xfeN\x00\n\x00")
		r.pass(2)
		r.wantStatus(`producer p failing 0 "in" is in UTF-16; save it as UTF-8`, "consumer c active 0")
	})
}

func TestPace(t *testing.T) {
	var lines string
	for i, ms := range []int64{1000, 3000, 2000, 6000, 4e12} {
		lines += fmt.Sprintf("Name=Payment;id=%d;OccurrenceTime=%d\n\n", i, ms)
	}
	// Each digit counts the events by half past a second.
	for kind, want := range map[string]string{"File": "112233445", "Timed": "113333555"} {
		inNewFolder(t, func(r *rig) {
			r.append("in", lines)
			r.save(copier(kind, "sendingDelay=2000"), true)
			got := ""
			for r.pass(0.5); len(got) < len(want); r.pass(1) {
				s := r.network().Status()
				got += fmt.Sprint(s.Accepted + s.Refused)
			}
			at.Same(r.T, got, want)
		})
	}
}

func TestAStopForgetsThePosition(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.append("in", orders("a"))
		r.save(copier("File"), true)
		r.must(r.network().Start(r.Context(), ""), r.network().Stop(r.Context(), ""))
		r.append("in", orders("b"))
		r.pass(2)
		r.wantStatus("producer p inactive 0 the network is not running", "consumer c active 0")
		r.must(r.network().Start(r.Context(), ""))
		r.pass(2)
		r.wantFile("out", "a a b")
		r.must(r.registry.Delete(r.Context(), "n", ""))
	})
}

func TestTimeWaitsForABacklog(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.append("in", "Name=Order;id=a;OccurrenceTime=0\nName=Payment;id=a;OccurrenceTime=5000\nName=Order;id=b;OccurrenceTime=6000\n")
		r.save(at.Orders(at.Adapter("p", "File", "filename=in", "formatter=tag", "sendingDelay=60000"), idsTo("c", "out", "+Unpaid")), true)
		r.pass(125)
		r.wantFile("out", "")
		r.pass(10)
		r.wantFile("out", "b")
	})
}

func TestTimeWaitsForASourceThatIsDown(t *testing.T) {
	shop := at.NewReceiver(t)
	answers := func(bodies ...string) {
		shop.AnswerWith(func(at.Request) (status int, body string) {
			if len(bodies) > 0 {
				body, bodies = bodies[0], bodies[1:]
			}
			if body == "down" {
				bodies = []string{body}
				return http.StatusBadGateway, ""
			}
			return http.StatusOK, body
		})
	}
	inNewFolder(t, func(r *rig) {
		answers(`[{"Name":"Order","id":"a","OccurrenceTime":0},{"Name":"Order","id":"b","OccurrenceTime":0}]`, "down")
		r.save(at.Orders(at.Adapter("p", "Rest", "URL="+shop.URL+"/?key=hunter2", "formatter=json"), idsTo("c", "out", "+Unpaid")), true)
		r.pass(60)
		r.wantFile("out", "")
		r.wantStatus("producer p failing 0 "+shop.URL+" answered 502 Bad Gateway", "consumer c active 0")
		answers(`{"Name":"Payment","id":"a","OccurrenceTime":5000}`)
		r.pass(45)
		r.wantFile("out", "b")
		r.wantStatus("producer p active 0", "consumer c active 0")
	})
}

func TestProtonsSamples(t *testing.T) {
	for _, c := range []struct {
		name, subfolder, file string
		seconds               float64
		want                  map[string]int
	}{
		{"dos-attack", "sample", "sample/DoSAttack_PredictedCrash.txt", 15, map[string]int{"\n": 1, `"OccurrenceTime":"01/01/2000-00:00:10"`: 1, `"Cost":"10.0"`: 1}},
		{"loan-example", "sample", "sample/LoanApplicationOutput.txt", 49 * 3600, map[string]int{
			"\n": 4, "Name=TwoWeeksWithoutDecision;OccurrenceTime=03/01/2000-00:00:10;": 1, "applicationID=80dfg3485kjfkjs;": 2,
		}},
		{"suspicious-account", ".", "output.txt", 3 * 3600, map[string]int{
			"\n": 13, "Name=LargeTransaction;": 4, "Name=LargeAccumulatingTransactions;": 3, "TimeWindow=12000;": 1, "Name=AlertNotHandled;": 5,
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			rules := at.Sample(t, "../../..", c.name, c.subfolder)
			here(t, func(r *rig) {
				r.save(rules, true)
				r.pass(min(c.seconds, 90))
				// The hours pass with the server down, which spares the test a poll for each second.
				r.stop()
				r.pass(c.seconds)
				r.start()
				r.pass(1)
				for part, n := range c.want {
					if text := at.Read(r.T, c.file); strings.Count(text, part) != n {
						r.Errorf("%s should have %q %d times:\n%s", c.file, part, n, text)
					}
				}
			})
		})
	}
}
