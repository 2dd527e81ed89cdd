package cluster

import (
	"cmp"
	"maps"
	"slices"
)

// server is a member of the group. Like all that the members tell each other, it is sent as JSON.
type server struct {
	// Run is random for each start.
	Run      string `json:"run"`
	Address  string `json:"address"`
	Started  int64  `json:"started"`
	Settings string `json:"settings"`
}

// offer is what a server says when it joins.
type offer struct {
	server
	// Known has the ids of all networks, and Held those that it has under the roster of a Generation.
	Known      []string `json:"known"`
	Held       []string `json:"held"`
	Generation int32    `json:"generation"`
}

// plan returns the Run of each network's home. A network stays where it is, unless that leaves one server two more than
// another. One that is to move has no home in this plan: its server closes it with a snapshot, and then asks for the next.
func plan(offers []offer) map[string]string {
	// A server that was thought dead may still hold what another has since been given.
	offers = slices.SortedFunc(slices.Values(offers), func(a, b offer) int {
		return cmp.Or(cmp.Compare(b.Generation, a.Generation), cmp.Compare(a.Started, b.Started), cmp.Compare(a.Run, b.Run))
	})
	homes := map[string]string{}
	for _, o := range offers {
		for _, id := range o.Known {
			homes[id] = ""
		}
	}
	shares := make([][]string, len(offers))
	for i, o := range offers {
		for _, id := range o.Held {
			if home, known := homes[id]; known && home == "" {
				homes[id], shares[i] = o.Run, append(shares[i], id)
			}
		}
	}
	held := maps.Clone(homes)
	extremes := func() (least, most int) {
		for i, share := range shares {
			if len(share) < len(shares[least]) {
				least = i
			} else if len(share) > len(shares[most]) {
				most = i
			}
		}
		return least, most
	}
	for _, id := range slices.Sorted(maps.Keys(homes)) {
		if least, _ := extremes(); held[id] == "" {
			homes[id], shares[least] = offers[least].Run, append(shares[least], id)
		}
	}
	for least, most := extremes(); len(homes) > 0 && len(shares[most]) > len(shares[least])+1; least, most = extremes() {
		last := len(shares[most]) - 1
		homes[shares[most][last]] = ""
		shares[least], shares[most] = append(shares[least], shares[most][last]), shares[most][:last]
	}
	return homes
}
