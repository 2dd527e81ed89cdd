// Package access says who a caller is, and what they may do.
//
// A token is "portent_" and 26 random characters of base 32. The store has its name, its
// role and the SHA-256 of its text; with 130 random bits it needs no salt or slow hash.
package access

import (
	"fmt"
	"slices"
)

// Role is what a token is for.
type Role string

// The roles.
const (
	Producer Role = "producer"
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// Right is what a route needs.
type Right int

// The rights.
const (
	// Enter is held by every role.
	Enter Right = iota
	// Post is the right to send events.
	Post
	// Read covers rules, versions, derived events, status and metrics.
	Read
	// Operate covers refused records, rule changes, the clock, and starting and stopping.
	Operate
	// Administer covers deletion, the audit trail and tokens.
	Administer
)

var holders = map[Right][]Role{
	Enter:      {Producer, Viewer, Operator, Admin},
	Post:       {Producer, Operator, Admin},
	Read:       {Viewer, Operator, Admin},
	Operate:    {Operator, Admin},
	Administer: {Admin},
}

// Holders lists the roles that have the right.
func (r Right) Holders() []Role { return holders[r] }

// Has is false for a role that this version does not know.
func (r Role) Has(right Right) bool { return slices.Contains(holders[right], r) }

func (r Role) check() error {
	if !r.Has(Enter) {
		return InvalidError(fmt.Sprintf("there is no role %q; choose producer, viewer, operator or admin", r))
	}
	return nil
}
