package adapter

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

const (
	requestTimeout = 30 * time.Second
	maxRedirects   = 5
	// maxAnswer bounds what a Rest producer takes from one GET.
	maxAnswer = 16 << 20
)

// client talks only to the host that a URL names: it has no proxy, whatever the environment says.
var client = &http.Client{
	Timeout:   requestTimeout,
	Transport: &http.Transport{IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10},
	CheckRedirect: func(next *http.Request, before []*http.Request) error {
		// Most redirects turn a POST into a GET, whose success would lose the event.
		first := before[0]
		if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(before) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	},
}

// Endpoint is where a Rest adapter sends its requests.
type Endpoint struct {
	url                *url.URL
	contentType, token string
}

var contentTypes = map[string]string{
	"json": "application/json", "json_ngsi": "application/json", "json_composer": "application/json", "xml": "application/xml",
}

func newEndpoint(given properties) (*Endpoint, error) {
	address, err := url.Parse(given.get("URL"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("its URL is not of the form http://host/path or https://host/path")
	}
	for _, header := range []string{"contentType", "AuthToken"} {
		if strings.ContainsFunc(given.get(header), unicode.IsControl) {
			return nil, fmt.Errorf("its %s has a line break or another control character", header)
		}
	}
	usual := contentTypes[strings.ToLower(given.get("formatter"))]
	return &Endpoint{address, cmp.Or(given.get("contentType"), usual, "text/plain"), given.get("AuthToken")}, nil
}

// Host returns the name in lower case, and the port even if the URL implies it.
func (e *Endpoint) Host() (name, port string) {
	if port = e.url.Port(); port == "" {
		port = map[string]string{"http": "80", "https": "443"}[e.url.Scheme]
	}
	return strings.ToLower(e.url.Hostname()), port
}

// String leaves out the path too, since that of a webhook is its secret.
func (e *Endpoint) String() string { return e.url.Scheme + "://" + e.url.Host }

// Get returns the body of a GET.
func (e *Endpoint) Get(ctx context.Context) ([]byte, error) {
	answer, err := e.do(ctx, http.MethodGet, e.url.String(), "Accept", nil)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK && answer.StatusCode != http.StatusNoContent {
		return nil, e.unwelcome(answer.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxAnswer+1))
	switch {
	case err != nil:
		return nil, e.unreachable(err)
	case len(body) > maxAnswer:
		return nil, fmt.Errorf("%s sent more than the limit of 16 MiB", e)
	}
	return body, nil
}

// RejectedError is an answer that speaks against one message, so that others may yet be taken.
type RejectedError struct{ error }

// Send makes one attempt to deliver a message.
func (e *Endpoint) Send(ctx context.Context, m Message) error {
	method := http.MethodPost
	if m.Patch {
		method = http.MethodPatch
	}
	answer, err := e.do(ctx, method, e.with(m.Suffix), "Content-Type", m.Body)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	_, _ = io.CopyN(io.Discard, answer.Body, 64<<10) // so that the connection can be used again
	switch status := answer.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusBadRequest, status == http.StatusConflict, status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity,
		m.Suffix != "" && (status == http.StatusNotFound || status == http.StatusRequestURITooLong):
		return RejectedError{e.unwelcome(status)}
	}
	return e.unwelcome(answer.StatusCode)
}

// with continues the URL's path, and keeps its query.
func (e *Endpoint) with(suffix string) string {
	if suffix == "" {
		return e.url.String()
	}
	base := url.URL{Scheme: e.url.Scheme, User: e.url.User, Host: e.url.Host, Path: e.url.Path, RawPath: e.url.RawPath}
	address := strings.TrimSuffix(base.String(), "/") + suffix
	switch {
	case e.url.RawQuery == "":
		return address
	case strings.Contains(suffix, "?"):
		return address + "&" + e.url.RawQuery
	}
	return address + "?" + e.url.RawQuery
}

func (e *Endpoint) do(ctx context.Context, method, address, typeHeader string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, e.unreachable(err)
	}
	request.Header.Set(typeHeader, e.contentType)
	if e.token != "" {
		request.Header.Set("X-Auth-Token", e.token)
	}
	answer, err := client.Do(request)
	if err != nil {
		return nil, e.unreachable(err)
	}
	return answer, nil
}

// unwelcome has none of the answer's own text, which may repeat the request.
func (e *Endpoint) unwelcome(status int) error {
	words := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
	if status/100 == 3 {
		words += ", which is not followed; correct the URL"
	}
	return fmt.Errorf("%s answered %s", e, words)
}

// unreachable passes on only those causes that cannot quote the URL or the answer.
func (e *Endpoint) unreachable(err error) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return fmt.Errorf("%s did not answer in time", e)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot reach %s: %w", e, failed.Err)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("cannot trust %s: %w", e, untrusted.Err)
	}
	return fmt.Errorf("%s gave no whole answer in %s", e, strings.ToUpper(e.url.Scheme))
}
