package market

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"testing"
	"time"
)

// recommended reports whether a recommendation is for a minute in which a story ran.
func recommended(story Story, e derived) bool {
	return e.Symbol == story.Symbol && e.OccurrenceTime.After(story.From) && e.OccurrenceTime.Before(story.To.Add(time.Minute))
}

func TestNewsIsRecommendedAndSpamIsNot(t *testing.T) {
	const length = 3 * time.Hour
	planted, found := map[Kind]int{}, map[Kind]int{}
	var chance, worded, moved int
	for seed := Usual.Seed; seed < Usual.Seed+*seeds; seed++ {
		// Few ticks keep the correlations out of it.
		settings := Usual
		settings.Seed, settings.Start, settings.Rate = seed, time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC), 0.1
		s := New(settings)
		stories := s.Stories(s.Start.Add(length))
		for _, story := range stories {
			planted[story.Kind]++
		}
		for _, e := range derive(t, linesUntil(s, length+time.Minute)) {
			if e.Name != "Recommendation" || e.OccurrenceTime.After(s.Start.Add(length+time.Minute)) {
				continue
			}
			causes := slices.DeleteFunc(s.Stories(e.OccurrenceTime), func(story Story) bool { return !recommended(story, e) })
			if len(causes) == 0 {
				chance++
				continue
			}
			// Of stories that overlap, the one that can be told from spam least takes the credit.
			story := causes[max(0, slices.IndexFunc(causes, func(story Story) bool { return story.Kind == News || story.Kind == Shills }))]
			if !story.From.Before(s.Start.Add(length)) {
				continue
			}
			if found[story.Kind]++; story.Kind != News {
				continue
			}
			if slices.Contains(story.Words, e.Words[0]) && slices.Contains(story.Words, e.Words[1]) {
				worded++
			}
			if e.Move*story.Drift > 0 {
				moved++
			}
		}
	}
	t.Logf("planted %v\nrecommended %v, and %d by chance\n%d lead with two of the news' words, and %d have its direction", planted, found, chance, worded, moved)
	news, spam := found[News], found[Echo]+found[Flood]+found[Campaign]+found[Stuffing]
	if 100*news < 80*planted[News] || news > planted[News] || 100*(spam+chance) > 5*news || 100*min(worded, moved) < 90*news {
		t.Error("80% of the news should be found, 90% of that with its words and its direction, and at most 5% as many for chance or plain spam")
	}
}

func linesUntil(s *Simulation, elapsed time.Duration) (all []byte) {
	_ = s.RunTo(context.Background(), s.Start.Add(elapsed), func(_ context.Context, lines []byte) error {
		all = append(all, lines...)
		return nil
	})
	return all
}

func TestMinorSymbolsMultiplyTheTicksAndReachOnlyTwins(t *testing.T) {
	_, usual := simulate(1, 15*time.Second)
	s, _ := simulate(1)
	s.multiply(10)
	lines := linesUntil(s, 15*time.Second)
	minor := []byte(`{"Name":"MinorTick"`)
	others := slices.DeleteFunc(slices.Collect(bytes.Lines(lines)), func(line []byte) bool { return bytes.HasPrefix(line, minor) })
	if factor := 1 + float64(bytes.Count(lines, minor))/float64(len(others)); factor < 9.5 || factor > 10.5 || !bytes.Equal(bytes.Join(others, nil), usual) {
		t.Errorf("the factor is %v, or the other events have changed", factor)
	}
	twins := 0
	for _, e := range derive(t, lines) {
		switch {
		case e.Name == "Twin" && e.A == "M"+strconv.Itoa(twinEvery-1) && e.B == "M"+strconv.Itoa(twinEvery):
			twins++
		case e.Name != "Twin" && e.Name != "Post" && e.Name != "Mention":
			t.Errorf("there is %+v", e)
		}
	}
	if twins < 5 {
		t.Errorf("the planted twins are in %d windows", twins)
	}
}
