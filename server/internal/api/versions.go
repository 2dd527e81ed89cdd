package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/secret"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

func listVersions(w http.ResponseWriter, c *call, n *live.Network) error {
	if err := n.Settle(c.Context()); err != nil {
		return err
	}
	found, err := n.Store().Versions(c.Context())
	if err != nil {
		return err
	}
	type version struct {
		Version int    `json:"version"`
		Saved   moment `json:"saved"`
		Author  string `json:"author"`
		Comment string `json:"comment"`
	}
	versions := []version{}
	for _, v := range found {
		versions = append(versions, version{v.Number, moment(v.Saved), v.Author, v.Comment})
	}
	return web.JSON(w, http.StatusOK, map[string]any{"versions": versions})
}

func findVersion(c *call, n *live.Network, number int64) (store.Version, error) {
	missing := web.Errorf(http.StatusNotFound, "not-found", "there is no such version; the latest is %d", n.Rules().Version)
	if number < 1 || number > int64(n.Rules().Version) {
		return store.Version{}, missing
	}
	if err := n.Settle(c.Context()); err != nil {
		return store.Version{}, err
	}
	v, err := n.Store().Version(c.Context(), int(number))
	if errors.Is(err, store.ErrNotFound) {
		err = missing
	}
	return v, err
}

func versionInPath(c *call, n *live.Network) (store.Version, error) {
	// What is no number reads as 0, which is no version.
	number, _ := strconv.ParseInt(web.Param(c.Request, "version"), 10, 64)
	return findVersion(c, n, number)
}

func getVersion(w http.ResponseWriter, c *call, n *live.Network) error {
	v, err := versionInPath(c, n)
	if err != nil {
		return err
	}
	return writeRules(w, v.Number, v.Source)
}

func (a *API) rollBack(w http.ResponseWriter, c *call, n *live.Network) error {
	s, err := newSaving(c, n.Rules().Version)
	if err != nil {
		return err
	}
	v, err := versionInPath(c, n)
	if err != nil {
		return err
	}
	comment := fmt.Sprint("back to version ", v.Number)
	if s.Comment != "" {
		comment += ": " + s.Comment
	}
	s.Source, s.Comment = v.Source, comment
	return a.save(w, c, s)
}

func (a *API) compare(w http.ResponseWriter, c *call, n *live.Network) error {
	to := c.number("to", 1, int64(n.Rules().Version))
	from := c.number("from", 1, max(1, to-1))
	if c.err != nil {
		return c.err
	}
	before, err := a.readSide(c, n, from)
	if err != nil {
		return err
	}
	after, err := a.readSide(c, n, to)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, struct {
		From  int64        `json:"from"`
		To    int64        `json:"to"`
		Rules []ruleChange `json:"rules"`
		Diff  string       `json:"diff"`
	}{from, to, compareRules(before.rules, after.rules), string(diff.Diff(before.label, before.text, after.label, after.text))})
}

// side is one of two versions that are compared.
type side struct {
	label string
	// text is masked, and laid out afresh so that spacing makes no difference.
	text  []byte
	rules []*model.Rule
}

func (a *API) readSide(c *call, n *live.Network, number int64) (side, error) {
	v, err := findVersion(c, n, number)
	if err != nil {
		return side{}, err
	}
	network, problems := epn.Load(v.Source, a.config.Kinds...)
	if network == nil {
		return side{}, &live.FaultyError{Problems: problems}
	}
	masked, err := secret.Hide(v.Source)
	if err != nil {
		return side{}, err
	}
	var text bytes.Buffer
	err = json.Indent(&text, bytes.TrimSpace(masked), "", "  ")
	return side{fmt.Sprint("version ", number), append(text.Bytes(), '\n'), (*model.Sealed)(network).Open().Rules}, err
}

type ruleChange struct {
	Rule   string `json:"rule"`
	Change string `json:"change"`
}

// compareRules goes by meaning, so a rule changes with the contexts and types that it uses.
func compareRules(before, after []*model.Rule) []ruleChange {
	changes := []ruleChange{}
	for _, s := range model.Successions(before, after) {
		change := "changed"
		switch {
		case s.Before == nil:
			change = "added"
		case s.After == nil:
			change = "removed"
		case s.Unchanged():
			change = "unchanged"
		}
		changes = append(changes, ruleChange{s.Name(), change})
	}
	return changes
}
