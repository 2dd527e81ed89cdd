// Package client calls a Portent server's API, for the commands that act as its users.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Network is one network of a server.
type Network struct{ Server, Name, Token string }

// Refusal is an answer other than 2xx.
type Refusal struct {
	Status int
	Detail string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the server answered %d %s: %s", r.Status, http.StatusText(r.Status), r.Detail)
}

// Call makes a request to a route below the network's, and decodes the answer unless that is nil.
// Headers are names and values in turn.
func (n Network) Call(ctx context.Context, method, route string, body []byte, answer any, headers ...string) error {
	address := strings.TrimRight(n.Server, "/") + "/api/v1/networks/" + url.PathEscape(n.Name) + route
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if n.Token != "" {
		request.Header.Set("Authorization", "Bearer "+n.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		problem := struct{ Detail string }{"it is no Portent's answer"}
		_ = json.Unmarshal(text, &problem)
		return &Refusal{response.StatusCode, problem.Detail}
	case answer == nil:
		return nil
	}
	return json.Unmarshal(text, answer)
}
