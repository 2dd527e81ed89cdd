// Package rules holds the networks that ship with Portent, each with a sample of events and tests.
package rules
