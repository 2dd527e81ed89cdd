package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/portent-cep/portent/internal/document"
)

// plainly has the complaints for the types of flag whose own are those of strconv.
var plainly = map[string]error{"int": errors.New("want a whole number"), "bool": errors.New("want true or false")}

// readVariables gives each flag that was not set the value of its PORTENT_ variable, unless that is empty.
// With names, it reads only those flags.
func readVariables(flags *pflag.FlagSet, names ...string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "PORTENT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		text := os.Getenv(variable)
		if flag.Changed || text == "" || names != nil && !slices.Contains(names, flag.Name) {
			return
		}
		values := []string{text}
		if _, repeats := flag.Value.(pflag.SliceValue); repeats {
			values = strings.Split(text, ",")
		}
		for _, value := range values {
			if value = strings.TrimSpace(value); value == "" {
				continue
			}
			if wrong := flag.Value.Set(value); wrong != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, cmp.Or(plainly[flag.Value.Type()], wrong)))
			}
		}
	})
	return err
}

const day = 24 * time.Hour

// ageFlag is a duration that may count days.
type ageFlag time.Duration

func newAgeFlag(target *time.Duration, initial time.Duration) *ageFlag {
	*target = initial
	return (*ageFlag)(target)
}

func (*ageFlag) Type() string { return "duration" }

func (f *ageFlag) String() string {
	if d := time.Duration(*f); d == 0 || d%day != 0 {
		return d.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*f)/day)
}

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d`)

func (f *ageFlag) Set(text string) error {
	var days float64
	if found := leadingDays.FindStringSubmatch(text); found != nil {
		days, _ = strconv.ParseFloat(found[1], 64)
		text = cmp.Or(text[len(found[0]):], "0")
	}
	rest, err := time.ParseDuration(text)
	if err != nil || rest < 0 || days*float64(day)+float64(rest) >= math.MaxInt64 {
		return errors.New("want a duration such as 7d, 36h or 90s")
	}
	*f = ageFlag(time.Duration(days*float64(day)) + rest)
	return nil
}

// sizeFlag is a number of bytes with a unit, or 0.
type sizeFlag int64

func newSizeFlag(target *int64, initial int64) *sizeFlag {
	*target = initial
	return (*sizeFlag)(target)
}

func (*sizeFlag) Type() string { return "size" }

func (f *sizeFlag) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(*f)), " ", "") }

func (f *sizeFlag) Set(text string) error {
	size, ok := document.ParseSize(text)
	if !ok {
		return errors.New("want a size such as 10GiB or 500MB")
	}
	*f = sizeFlag(size)
	return nil
}
