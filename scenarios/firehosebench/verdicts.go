package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// result is what one run did, and its user and system time on all threads.
type result struct {
	verdicts
	packets int64
	cpu     time.Duration
}

// verdicts are as the reference gives them: it only counts the true negatives, and lists the others in order.
type verdicts struct {
	listed        []string
	trueNegatives int
}

func (v verdicts) equal(reference verdicts) error {
	if !slices.Equal(v.listed, reference.listed) || v.trueNegatives != reference.trueNegatives {
		return fmt.Errorf("the verdicts differ: Portent lists %d and counts %d true negatives, the reference %d and %d",
			len(v.listed), v.trueNegatives, len(reference.listed), reference.trueNegatives)
	}
	return nil
}

// agrees reports whether two runs judged alike as far as both went.
func (v verdicts) agrees(other verdicts) bool {
	n := min(len(v.listed), len(other.listed))
	return slices.Equal(v.listed[:n], other.listed[:n])
}

func readReference(out, _ string) (r result, err error) {
	counts := map[string]string{}
	for line := range strings.Lines(out) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), " = "); name {
		case "true anomaly", "false positive", "false negative":
			r.listed = append(r.listed, name+" "+value)
		default:
			counts[name] = value
		}
	}
	if _, err := fmt.Sscan(counts["packets received"]+" "+counts["true negatives"], &r.packets, &r.trueNegatives); err != nil {
		return r, fmt.Errorf("the reference's output lacks its counts: %w", err)
	}
	return r, nil
}

var packetsRead = regexp.MustCompile(`(\d+) packets? read`)

func readPortent(out, messages string) (r result, err error) {
	for line := range strings.Lines(out) {
		var v struct {
			Key             string
			Flagged, Biased bool
		}
		switch err := json.Unmarshal([]byte(line), &v); {
		case err != nil:
			return r, err
		case v.Flagged && v.Biased:
			r.listed = append(r.listed, "true anomaly "+v.Key)
		case v.Flagged:
			r.listed = append(r.listed, "false positive "+v.Key)
		case v.Biased:
			r.listed = append(r.listed, "false negative "+v.Key)
		default:
			r.trueNegatives++
		}
	}
	count := packetsRead.FindStringSubmatch(messages)
	if count == nil {
		return r, fmt.Errorf("portent counted no packets:\n%.2000s", messages)
	}
	r.packets, err = strconv.ParseInt(count[1], 10, 64)
	return r, err
}
