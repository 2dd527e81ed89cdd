package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	// streamPage is how many events a stream has in hand. It has no queue: a slow client reads on from its cursor.
	streamPage = 256
	// maxIncoming bounds a message from a client.
	maxIncoming = 64 << 10
)

var upgrader = websocket.Upgrader{
	HandshakeTimeout: 10 * time.Second,
	Subprotocols:     []string{"portent"},
	// The router refuses foreign pages where no token is needed, and no browser adds a token by itself.
	CheckOrigin: func(*http.Request) bool { return true },
	Error: func(w http.ResponseWriter, _ *http.Request, _ int, reason error) {
		w.Header().Set("Sec-WebSocket-Version", "13")
		web.BadRequest("this route is a websocket: %s", strings.TrimPrefix(reason.Error(), "websocket: ")).Write(w)
	},
}

func (a *API) stream(w http.ResponseWriter, c *call, n *live.Network) error {
	q := c.derivedQuery(n, n.Cursor())
	switch q.Limit = streamPage; {
	case c.err != nil:
		return c.err
	case q.After > n.Cursor():
		return live.ErrCursorAhead
	}
	header := http.Header{"Portent-Cursor": {strconv.FormatInt(q.After, 10)}}
	return a.converse(w, c, n, header, conversation{speak: func(ctx context.Context, s *session) error { return s.send(ctx, q) }})
}

// conversation is what a route does with its websocket. An error from either part ends the session.
type conversation struct {
	speak func(context.Context, *session) error
	// hear, if set, takes each of the client's messages.
	hear func(context.Context, *session, []byte) error
}

// converse makes a websocket of a call, and returns when that has ended.
func (a *API) converse(w http.ResponseWriter, c *call, n *live.Network, header http.Header, talk conversation) error {
	if err := a.streams.join(); err != nil {
		return err
	}
	defer a.streams.leave()
	// Upgrade answers its own failures.
	if conn, err := upgrader.Upgrade(w, c.Request, header); err == nil {
		s := &session{streams: a.streams, conn: conn, network: n, who: web.Caller(c.Request)}
		if err := s.run(talk); err != nil {
			a.kit.Log.Warn("cut off a stream", "network", n.Name(), "token", s.who.Name, "cause", err)
		}
	}
	return nil
}

// session is one websocket.
type session struct {
	*streams
	conn    *websocket.Conn
	network *live.Network
	who     *access.Identity
	message []byte
	writing sync.Mutex
}

// run returns when the connection is closed and its goroutines have ended, with an error if the log should hear why.
func (s *session) run(talk conversation) error {
	ctx, cancel := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer s.conn.Close()
	defer cancel()
	var sendErr, listenErr error
	sent, gone := make(chan struct{}), make(chan struct{})
	tasks.Go(func() { sendErr = talk.speak(ctx, s); close(sent) })
	tasks.Go(func() { listenErr = s.listen(ctx, talk); close(gone) })
	tasks.Go(func() { s.ping(ctx) })

	var cause error
	code, reason := websocket.CloseGoingAway, "the network is closing"
	select {
	case <-gone:
		return ifStalled(listenErr)
	case <-s.closing:
		reason = "the server is stopping"
	case <-s.network.Closing():
	case <-s.who.Revoked():
	case <-sent:
		if !errors.Is(sendErr, live.ErrClosing) && !errors.Is(sendErr, errUnread) && !s.revoked() {
			return ifStalled(sendErr)
		}
		if errors.Is(sendErr, errUnread) {
			code, reason, cause = websocket.CloseInternalServerErr, errUnread.Error(), sendErr
		}
	}
	if s.revoked() {
		code, reason = websocket.ClosePolicyViolation, "access has been revoked"
	}
	cancel()
	s.await(sent)
	if s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(s.farewell)) == nil {
		s.await(gone)
	}
	return cause
}

func (s *session) await(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(s.farewell):
	}
}

func (s *session) revoked() bool {
	select {
	case <-s.who.Revoked():
		return true
	default:
		return false
	}
}

var errUnread = errors.New("the store cannot be read")

// unread says what a failure to read events means for a session.
func unread(err error) error {
	if errors.Is(err, live.ErrClosing) || errors.Is(err, store.ErrNotFound) {
		return live.ErrClosing
	}
	return fmt.Errorf("%w: %w", errUnread, err)
}

// ifStalled is nil for a client that has merely gone.
func ifStalled(err error) error {
	var timeout interface{ Timeout() bool }
	if errors.As(err, &timeout) && timeout.Timeout() {
		return errors.New("the client has stopped reading")
	}
	return nil
}

// send goes on after ctx has ended until it has sent the events that are in memory.
func (s *session) send(ctx context.Context, q store.Query) error {
	for {
		page, err := s.network.Follow(ctx, q)
		if errors.Is(err, context.Canceled) {
			if page, err = s.network.Derived(ctx, q); len(page.Events) == 0 {
				return err
			}
		}
		if err != nil {
			return unread(err)
		}
		if page.Missed > 0 {
			err = s.write(fmt.Appendf(nil, `{"Missed":%d}`, page.Missed))
		}
		for i := 0; i < len(page.Events) && err == nil; i++ {
			s.message = withCursor(s.message[:0], page.Events[i])
			err = s.write(s.message)
		}
		if q.After = page.Next; err != nil {
			return err
		}
	}
}

func (s *session) write(message []byte) error {
	if s.revoked() {
		return live.ErrClosing
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.conn.SetWriteDeadline(time.Now().Add(s.writeTimeout)); err != nil {
		return err
	}
	return s.conn.WriteMessage(websocket.TextMessage, message)
}

// withCursor appends an event with one more member. An attribute of that name gains underscores, so that
// every client can resume in the same way.
func withCursor(message []byte, e store.Derived) []byte {
	const name = "Cursor"
	text := e.JSON[:len(e.JSON)-1]
	if bytes.Contains(text, []byte(`"`+name+`":`)) {
		if ends := memberNames(e.JSON); ends[name] > 0 {
			message, text = append(message, text[:ends[name]]...), text[ends[name]:]
			for renamed := name; ends[renamed] > 0; renamed += "_" {
				message = append(message, '_')
			}
		}
	}
	return fmt.Appendf(append(message, text...), `,"%s":%d}`, name, e.Cursor)
}

// memberNames returns where each name in an object ends, leaving out those of the objects within it.
func memberNames(object []byte) map[string]int64 {
	ends, decoder := map[string]int64{}, json.NewDecoder(bytes.NewReader(object))
	for _, err := decoder.Token(); err == nil && decoder.More(); err = decoder.Decode(new(json.RawMessage)) {
		token, _ := decoder.Token()
		ends[fmt.Sprint(token)] = decoder.InputOffset() - int64(len(`"`))
	}
	return ends
}

// listen runs also where nobody hears the client, since reading is what answers its pings and its close frame.
func (s *session) listen(ctx context.Context, talk conversation) error {
	alive := func(string) error { return s.conn.SetReadDeadline(time.Now().Add(s.pongTimeout)) }
	s.conn.SetReadLimit(maxIncoming)
	s.conn.SetPongHandler(alive)
	err := alive("")
	for err == nil {
		var message []byte
		if _, message, err = s.conn.ReadMessage(); err == nil && talk.hear != nil {
			err = talk.hear(ctx, s, message)
		}
	}
	return err
}

func (s *session) ping(ctx context.Context) {
	for {
		select {
		case <-time.After(s.pingEvery):
			// If this fails no pong comes, which ends the session.
			_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(s.writeTimeout))
		case <-ctx.Done():
			return
		}
	}
}
