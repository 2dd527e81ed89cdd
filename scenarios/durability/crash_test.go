//go:build unix

package durability

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

var (
	kills = flag.Int("kills", 20, "how often to kill the server")
	seed  = flag.Uint64("seed", 1, "the seed of the events and of the moments of the kills")
)

// clocks has the epn.time of each network. They run side by side on one store, and the second holds events back.
var clocks = map[string]string{"fraud": eventClock, "held": `{"clock": "event", "idle": 0, "lateness": 20000}`}

// user sends to a network and follows its websocket, across restarts.
type user struct {
	*sender
	seen []string
}

// work returns when the server has died.
func (u *user) work(t *testing.T, c process.Client, acknowledged chan<- struct{}) {
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { u.follow(c, -1) })
	for {
		err := u.send(c)
		if refusal, ok := errors.AsType[*process.Refusal](err); ok {
			t.Errorf("network %s, batch %d: %v", u.network, u.done, refusal)
		}
		if err != nil {
			return
		}
		select {
		case acknowledged <- struct{}{}:
		default:
		}
	}
}

// follow reads on from the last event seen, until it has so many or the server dies.
func (u *user) follow(c process.Client, count int) {
	conn, err := c.Stream(u.network, len(u.seen))
	if err != nil {
		return
	}
	defer conn.Close()
	for len(u.seen) != count {
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		_, message, err := conn.ReadMessage()
		if err != nil {
			return
		}
		// What is left is the event itself only if its cursor is the next.
		u.seen = append(u.seen, strings.Replace(string(message), fmt.Sprintf(`,"Cursor":%d}`, len(u.seen)+1), "}", 1))
	}
}

// killer ends one run of a server after another.
type killer struct {
	t      *testing.T
	site   site
	users  []*user
	random *rand.Rand
	// recovery is how long the last complete one took.
	recovery time.Duration
	// These count where the kills fell.
	inRecovery, inSnapshot int
}

func (k *killer) upTo(limit time.Duration) {
	time.Sleep(time.Duration(k.random.Float64() * float64(limit)))
}

func (k *killer) writingSnapshot() bool { return len(k.site.files("snapshots/*.tmp")) > 0 }

func (k *killer) round(number int) {
	server := k.site.launch(k.t, append(restless, "--shards", fmt.Sprint(1+k.random.IntN(4)))...)
	var users sync.WaitGroup
	server.Reaches(server.Listening)
	if began := time.Now(); number%4 == 3 {
		k.upTo(k.recovery / 2)
	} else if server.Reaches(server.Ready) {
		k.recovery = time.Since(began)
		acknowledged, ended := make(chan struct{}, 1), make(chan struct{})
		for _, u := range k.users {
			users.Go(func() { u.work(k.t, server.Client, acknowledged) })
		}
		go func() { users.Wait(); close(ended) }()
		k.awaitMoment(number%4 == 1, acknowledged, ended)
	}
	if server.Kill() != -1 || strings.Contains(server.Log(), `"level":"ERROR"`) || k.t.Failed() {
		k.t.Errorf("before kill %d:\n%s", number+1, server.Log())
	}
	if users.Wait(); !server.Reaches(server.Ready) {
		k.inRecovery++
	} else if k.writingSnapshot() {
		k.inSnapshot++
	}
}

// awaitMoment returns a little after some batch, or as soon as a snapshot is being written.
func (k *killer) awaitMoment(snapshot bool, acknowledged, ended <-chan struct{}) {
	batches, look := 1+k.random.IntN(40), time.NewTicker(200*time.Microsecond)
	defer look.Stop()
	if snapshot {
		batches = 200
	}
	for batches > 0 {
		select {
		case <-acknowledged:
			batches--
		case <-look.C:
			if snapshot && k.writingSnapshot() {
				return
			}
		case <-ended:
			return
		}
	}
	k.upTo(5 * time.Millisecond)
}

func TestKillsChangeNoOutput(t *testing.T) {
	count := *kills
	if testing.Short() {
		count = 4
	}
	onBothStores(t, func(t *testing.T, fresh func() site) {
		k := &killer{t: t, site: fresh(), random: rand.New(rand.NewPCG(*seed, 0))}
		first := k.site.start(t)
		for network, clock := range clocks {
			saveFraud(t, first.Client, network, clock)
			k.users = append(k.users, &user{sender: newSender(network, *seed)})
		}
		first.Kill()
		for number := range count {
			if k.round(number); t.Failed() {
				return
			}
		}
		t.Logf("%d kills: %d during a recovery, %d while a snapshot was written", count, k.inRecovery, k.inSnapshot)

		last := k.site.start(t)
		for _, u := range k.users {
			u.sendUpTo(t, last.Client, u.done+1)
			want := u.check(t, last.Client, clocks[u.network])
			u.follow(last.Client, len(want))
			sameEvents(t, "the websocket of "+u.network, u.seen, want)
			t.Logf("%s: %d events gave %d; %d batches had been applied but not acknowledged", u.network, u.done*batchSize, len(want), u.repeats)
		}
	})
}
