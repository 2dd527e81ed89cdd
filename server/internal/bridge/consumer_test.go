package bridge

import (
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
)

func TestAFailingConsumerCatchesUpInOrderAndHoldsUpNobody(t *testing.T) {
	receiver := at.NewReceiver(t)
	address := "http://me:hunter2@" + receiver.Host + "/hunter2?key=hunter2"
	inNewFolder(t, func(r *rig) {
		r.save(at.Orders("", idsTo("hook", address, "AuthToken=hunter2", "+Order")+","+idsTo("c", "out")), true)
		r.post(orders("a"))
		r.pass(1)
		receiver.Answer(http.StatusUnauthorized)
		r.post(orders("b", "c"))
		r.pass(300)
		// One taken; then tries after 0.25, 0.5, 1, 2, 4, 8 and 16 seconds, and every 30.
		if n := len(receiver.Requests()); n != 1+8+8 {
			r.Errorf("%d requests", n)
		}
		r.restart()
		r.post(orders("d"))
		r.pass(1)
		r.wantFile("out", "a b c d")
		r.wantStatus("consumer hook failing 3 "+receiver.URL+" answered 401 Unauthorized", "consumer c active 0")
		waiting, err := r.network().Store().Messages(r.Context(), "hook", 1)
		r.must(err)
		at.Same(r.T, string(waiting[0].Payload), "1P\"\"\nb")

		receiver.Answer(http.StatusCreated)
		r.pass(30)
		r.restart()
		at.Same(r.T, receiver.Taken(), "a\nb\nc\nd\n")
		r.wantStatus("consumer hook active 0", "consumer c active 0")
		if log := r.log.String(); strings.Contains(log, "hunter2") || strings.Count(log, "adapter is failing") != 2 {
			r.Error(log)
		}
	})
}

func TestWhatCannotBeDeliveredIsSetAside(t *testing.T) {
	receiver := at.NewReceiver(t)
	receiver.AnswerWith(func(request at.Request) (int, string) {
		if strings.HasPrefix(request.URI, "/unknown/") {
			return http.StatusNotFound, ""
		}
		return http.StatusNoContent, ""
	})
	inNewFolder(t, func(r *rig) {
		r.save(at.Orders("", at.Adapter("orion", "Rest", "URL="+receiver.URL, "formatter=json_ngsi", "+RoomContextUpdate")), true)
		for _, id := range []string{"a", "", "unknown", "b"} {
			r.post("Name=RoomContextUpdate;entityType=Room;entityId=" + id)
		}
		r.pass(10)
		var got string
		for _, request := range receiver.Requests() {
			got += strings.TrimSuffix(request.URI, "/attrs?type=Room")
		}
		at.Same(r.T, got, "/a"+strings.Repeat("/unknown", 5)+"/b")
		r.post("Name=Nothing")
		r.wantRefusals(`consumer orion|set aside|not delivered: the event has no entityId, which NGSI needs|{"Name":"RoomContextUpdate",`,
			`consumer orion|set aside|not delivered: `+receiver.URL+` answered 404 Not Found, 5 times|{"Name":{"value":"RoomContex`,
			`|refused|the network has no event type "Nothing"|Name=Nothing`)
		r.wantStatus("consumer orion active 0")
	})
}

func TestARemovedConsumersMessagesWaitForItsName(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		r.save(at.Orders("", idsTo("c", "missing/out")), true)
		r.post(orders("a", "b"))
		r.save(at.Orders("", ""), true)
		r.post(orders("unwanted"))
		r.restart()
		r.wantStatus("consumer c inactive 2 the rules no longer have this consumer; its messages wait for one of that name")
		r.save(at.Orders("", idsTo("c", "out")), true)
		r.wantFile("out", "a b")
	})
}

func TestAFileIsEmptiedOnlyTheFirstTime(t *testing.T) {
	inNewFolder(t, func(r *rig) {
		at.Write(r.T, "out", "stale\n")
		r.save(at.Orders("", idsTo("c", "out")), true)
		r.wantFile("out", "")
		r.post(orders("a"))
		r.pass(1)
		r.append("out", "torn")
		r.restart()
		r.save(at.Orders("", idsTo("renamed", "./out")), true)
		r.post(orders("b"))
		r.pass(1)
		r.wantFile("out", "a torn b")

		r.must(os.Rename("out", "old"))
		r.post(orders("c"))
		r.pass(1)
		r.wantFile("out", "c")
	})
}

func TestARuleChangeLetsARequestEnd(t *testing.T) {
	receiver := at.NewReceiver(t)
	// They are made outside the bubble, as the receiver's goroutines are.
	arrived, release := make(chan struct{}, 9), make(chan struct{})
	receiver.AnswerWith(func(at.Request) (int, string) {
		arrived <- struct{}{}
		<-release
		return http.StatusOK, ""
	})
	inNewFolder(t, func(r *rig) {
		r.save(at.Orders("", idsTo("c", receiver.URL)), true)
		r.post(orders("a", "b"))
		r.must(r.network().Settle(r.Context()))
		<-arrived
		r.change(at.Orders("", idsTo("c", receiver.URL+"/new")+","+idsTo("other", "out")), true)
		// The other consumer starts while the request hangs.
		for _, err := os.Stat("out"); err != nil; _, err = os.Stat("out") {
			runtime.Gosched()
		}
		close(release)
		r.pass(1)
		at.Same(r.T, receiver.Taken(), "a\nb\n")
	})
}
