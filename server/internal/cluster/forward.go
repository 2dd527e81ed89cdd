package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/web"
)

// rosterHeader marks a request from another server, and has the generation of its roster.
// A server sends it further only by a later roster, so no request goes in a circle.
const rosterHeader = "Portent-Roster"

// askTimeout is how long a list waits for another server's part.
const askTimeout = 2 * time.Second

func newTransport(trust *tls.Config) *http.Transport {
	return &http.Transport{
		DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, TLSClientConfig: trust, TLSHandshakeTimeout: 5 * time.Second,
		MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute, DisableCompression: true,
	}
}

// Forward has a network's home answer a request that has passed this server's guard. It returns false, with the request
// untouched, if this server is to answer: as the home, for a network that does not exist, or with a nil Cluster.
func (c *Cluster) Forward(w http.ResponseWriter, r *http.Request, network string) (answered bool, _ error) {
	if c == nil {
		return false, nil
	}
	heard, _ := strconv.Atoi(r.Header.Get(rosterHeader))
	var unreachable error
	for giveUp, fresh := time.Now().Add(c.patience()), false; ; {
		if _, err := c.registry.Get(network); err == nil {
			return false, nil
		}
		row, roster := c.listing.Load().byName[network], c.roster.Load()
		if row == nil && fresh {
			return false, nil
		} else if row == nil {
			c.Refresh(r.Context())
			fresh = true
			continue
		}
		if c.stateOf(row) == Failing {
			return true, web.Errorf(http.StatusServiceUnavailable, "moving", "the network's home cannot run it; GET /api/v1/cluster has the reason")
		}
		if home := roster.homeOf(row.ID); home != nil && home.Run != c.self.Run && int(roster.generation) > heard {
			sent, err := c.relay(w, r, home, roster)
			if err == nil {
				return true, nil
			} else if sent && r.Method != http.MethodGet && r.Method != http.MethodHead {
				return true, errors.Join(live.ErrUndecided, err)
			}
			unreachable = err
		}
		if time.Now().After(giveUp) || !pause(r.Context(), pollGap) {
			return true, c.giveUp(network, unreachable)
		}
	}
}

func (c *Cluster) giveUp(network string, unreachable error) error {
	if unreachable == nil || errors.Is(unreachable, context.Canceled) {
		return live.ErrMoving
	}
	c.config.Log.Warn("cannot reach a network's home", "network", network, "error", unreachable)
	return web.Errorf(http.StatusServiceUnavailable, "moving", "this server cannot reach the network's home; its log has the cause")
}

// relay has written nothing if it fails, and reports whether the request may have arrived. It ends if the home leaves the cluster.
func (c *Cluster) relay(w http.ResponseWriter, r *http.Request, home *peer, roster *roster) (sent bool, err error) {
	target, err := url.Parse(home.Address)
	if err != nil {
		return false, err
	}
	ctx := r.Context()
	if r.Header.Get("Upgrade") != "" {
		ctx = context.WithoutCancel(ctx) // A websocket outlives a request's time.
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(home.present, cancel)()
	var connected atomic.Bool
	out := r.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	out.Body = io.NopCloser(r.Body)
	proxy := httputil.ReverseProxy{
		Transport: c.transport, ErrorLog: slog.NewLogLogger(c.config.Log.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = target.Scheme, target.Host, r.URL.RawQuery
			p.Out.Header.Set(rosterHeader, strconv.Itoa(int(roster.generation)))
			p.Out.Header.Del("Expect")
		},
		ModifyResponse: func(answer *http.Response) error {
			for name := range answer.Header {
				w.Header().Del(name)
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
	}
	proxy.ServeHTTP(w, out)
	return connected.Load(), err
}

// IsForwarded reports whether a request is another server's, which wants only this one's part of a list.
func IsForwarded(r *http.Request) bool { return r.Header.Get(rosterHeader) != "" }

// Ask gets a path, with a request's token, from each other server that is a home. It leaves out those that
// do not answer in time. It asks none for a request that is forwarded, or with a nil Cluster.
func Ask[T any](c *Cluster, r *http.Request, path string) (answers []T) {
	if c == nil || IsForwarded(r) {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), askTimeout)
	defer cancel()
	roster, asked := c.roster.Load(), map[string]bool{"": true, c.self.Run: true}
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, run := range roster.Homes {
		if asked[run] {
			continue
		}
		asked[run] = true
		asking.Go(func() {
			var answer T
			if c.get(ctx, r, roster, roster.peers[run].Address+path, &answer) {
				mu.Lock()
				defer mu.Unlock()
				answers = append(answers, answer)
			}
		})
	}
	asking.Wait()
	return answers
}

func (c *Cluster) get(ctx context.Context, r *http.Request, roster *roster, address string, into any) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false
	}
	request.Host = r.Host
	request.Header = http.Header{"Authorization": r.Header["Authorization"], rosterHeader: {strconv.Itoa(int(roster.generation))}}
	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	return answer.StatusCode == http.StatusOK && json.NewDecoder(answer.Body).Decode(into) == nil
}
