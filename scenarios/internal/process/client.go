package process

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// Client calls a server. Its methods are safe for concurrent use.
type Client struct{ URL, Token string }

// web uses no proxy, and keeps enough connections for many senders.
var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}, Timeout: 2 * time.Minute}

// Refusal is an answer other than 2xx.
type Refusal struct {
	Status int
	Body   string
}

func (r *Refusal) Error() string { return fmt.Sprint(r.Status, " ", r.Body) }

// Call makes a request and returns the answer's body. Headers are names and values in turn.
func (c Client) Call(method, path string, body []byte, headers ...string) ([]byte, error) {
	request, err := http.NewRequest(method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = c.header()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		return nil, &Refusal{response.StatusCode, strings.TrimSpace(string(answer))}
	}
	return answer, err
}

func (c Client) header() http.Header {
	if c.Token == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + c.Token}}
}

// Path returns that of a network's routes.
func Path(network string) string { return "/api/v1/networks/" + network }

// Save saves a network's rules.
func (c Client) Save(network string, rules []byte) error {
	_, err := c.Call(http.MethodPut, Path(network), rules)
	return err
}

// Receipt is a part of the answer to a batch.
type Receipt struct {
	Accepted int
	Repeated bool
}

// Post sends JSON Lines, under an idempotency key unless that is empty.
func (c Client) Post(network, key string, events []byte) (receipt Receipt, err error) {
	answer, err := c.Call(http.MethodPost, Path(network)+"/events", events, "Content-Type", "application/x-ndjson", "Idempotency-Key", key)
	if err == nil {
		err = json.Unmarshal(answer, &receipt)
	}
	return receipt, err
}

// MoveClock runs an event clock on.
func (c Client) MoveClock(network string, until time.Time) error {
	_, err := c.Call(http.MethodPost, Path(network)+"/clock", fmt.Appendf(nil, `{"until": %d}`, until.UnixMilli()))
	return err
}

// Derived returns all of a network's derived events. It fails unless their cursors count from 1 without a gap.
func (c Client) Derived(network string) (events []string, err error) {
	for {
		var page struct {
			Events []json.RawMessage
			Next   int
		}
		answer, err := c.Call(http.MethodGet, fmt.Sprint(Path(network), "/derived?limit=10000&after=", len(events)), nil)
		if err == nil {
			err = json.Unmarshal(answer, &page)
		}
		if err != nil || len(page.Events) == 0 {
			return events, err
		}
		for _, e := range page.Events {
			events = append(events, string(e))
		}
		if page.Next != len(events) {
			return nil, fmt.Errorf("derived event %d has the cursor %d", len(events), page.Next)
		}
	}
}

// Stream opens a network's websocket after a cursor.
func (c Client) Stream(network string, after int) (*websocket.Conn, error) {
	return c.Dial(fmt.Sprint(Path(network), "/stream?after=", after))
}

// Dial opens a websocket.
func (c Client) Dial(path string) (*websocket.Conn, error) {
	address := "ws" + strings.TrimPrefix(c.URL, "http") + path
	conn, _, err := new(websocket.Dialer).Dial(address, c.header())
	return conn, err
}

// Metric adds up the series of one metric.
func (c Client) Metric(name string) (total float64, err error) {
	scraped, err := c.Call(http.MethodGet, "/metrics", nil)
	if err != nil {
		return 0, err
	}
	found := false
	for line := range strings.Lines(string(scraped)) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil {
				return 0, err
			}
			total, found = total+value, true
		}
	}
	if !found {
		return 0, fmt.Errorf("the server has no metric %s", name)
	}
	return total, nil
}
