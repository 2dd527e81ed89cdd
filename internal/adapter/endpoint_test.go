package adapter

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
)

// endpoint has a secret in every place that can hold one.
func endpoint(t *testing.T, server string) *Endpoint {
	t.Helper()
	address := strings.Replace(server, "://", "://me:hunter2@", 1) + "/hook%2Fhunter2/?key=hunter2"
	e, err := newEndpoint(properties{"url": address, "authtoken": "hunter2", "contenttype": "text/json"})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestRequests(t *testing.T) {
	r := at.NewReceiver(t)
	e := endpoint(t, r.URL)
	_, err := e.Get(t.Context())
	for _, m := range []Message{{Body: []byte("a")}, {Suffix: "/x.Order"}, {Suffix: "/a%2Fb/attrs?type=Room", Patch: true}} {
		err = errors.Join(err, e.Send(t.Context(), m))
	}
	got := fmt.Sprintln(err)
	for _, request := range r.Requests() {
		h := request.Header
		got += fmt.Sprintln(request.Method, request.URI, h["Accept"], h["Content-Type"], h["X-Auth-Token"], h["Authorization"], []string{request.Body})
	}
	at.Same(t, got, `<nil>
GET /hook%2Fhunter2/?key=hunter2 [text/json] [] [hunter2] [Basic bWU6aHVudGVyMg==] []
POST /hook%2Fhunter2/?key=hunter2 [] [text/json] [hunter2] [Basic bWU6aHVudGVyMg==] [a]
POST /hook%2Fhunter2/x.Order?key=hunter2 [] [text/json] [hunter2] [Basic bWU6aHVudGVyMg==] []
PATCH /hook%2Fhunter2/a%2Fb/attrs?type=Room&key=hunter2 [] [text/json] [hunter2] [Basic bWU6aHVudGVyMg==] []
`)
}

func TestWhichAnswersRejectAMessage(t *testing.T) {
	r := at.NewReceiver(t)
	var got []string
	for _, suffix := range []string{"", "/own"} {
		for _, status := range []int{201, 400, 401, 403, 404, 405, 409, 413, 415, 422, 429, 500} {
			r.Answer(status)
			err := endpoint(t, r.URL).Send(t.Context(), Message{Suffix: suffix})
			if _, rejected := errors.AsType[RejectedError](err); rejected {
				got = append(got, fmt.Sprint(status, suffix))
			} else if (err == nil) != (status == 201) {
				t.Errorf("%d gives %v", status, err)
			}
		}
	}
	at.Same(t, strings.Join(got, " "), "400 409 413 422 400/own 404/own 409/own 413/own 422/own")
}

func TestRedirects(t *testing.T) {
	r, elsewhere := at.NewReceiver(t), at.NewReceiver(t)
	for _, c := range []struct {
		status         int
		location, want string
	}{
		{307, "/moved", "<nil>"},
		{302, "/moved", r.URL + " answered 302 Found, which is not followed; correct the URL"},
		{307, elsewhere.URL, r.URL + " answered 307 Temporary Redirect, which is not followed; correct the URL"},
		{307, "/again", r.URL + " answered 307 Temporary Redirect, which is not followed; correct the URL"},
		{307, "http://%/?key=hunter2", r.URL + " gave no whole answer in HTTP"},
	} {
		r.AnswerWith(func(request at.Request) (int, string) {
			if request.URI == "/moved" {
				return http.StatusOK, ""
			}
			return c.status, c.location
		})
		at.Same(t, fmt.Sprint(endpoint(t, r.URL).Send(t.Context(), Message{Body: []byte("a")})), c.want)
	}
	at.Same(t, r.Taken(), "a\n")
	if len(elsewhere.Requests()) > 0 || client.Transport.(*http.Transport).Proxy != nil {
		t.Error("a request can go to another host")
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	r := at.NewReceiver(t)
	get := func(server string) string {
		_, err := endpoint(t, server).Get(t.Context())
		return fmt.Sprint(err)
	}
	r.AnswerWith(func(request at.Request) (int, string) { return http.StatusForbidden, request.URI })
	at.Same(t, get(r.URL), r.URL+" answered 403 Forbidden")
	r.AnswerWith(func(at.Request) (int, string) { return http.StatusOK, strings.Repeat(" ", maxAnswer+1) })
	at.Same(t, get(r.URL), r.URL+" sent more than the limit of 16 MiB")

	stranger := httptest.NewUnstartedServer(r)
	stranger.Config.ErrorLog = log.New(io.Discard, "", 0)
	stranger.StartTLS()
	untrusted := get(stranger.URL)
	stranger.Close()
	for start, got := range map[string]string{"cannot trust ": untrusted, "cannot reach ": get(stranger.URL)} {
		if !strings.HasPrefix(got, start+stranger.URL+": ") || strings.Contains(got, "hunter2") {
			t.Errorf("got %s", got)
		}
	}
}
