package market

import (
	"math/rand/v2"
	"time"
)

// Kind says what is behind a story.
type Kind string

// Only News is worth a recommendation.
const (
	// News has many authors write about one subject in their own words, and moves the price.
	News Kind = "news"
	// Echo is one message, reposted by many.
	Echo Kind = "echo"
	// Flood is a few accounts that write all the time.
	Flood Kind = "flood"
	// Campaign is one pitch from many accounts, each with its own link and numbers.
	Campaign Kind = "campaign"
	// Stuffing is many accounts that tag a string of symbols.
	Stuffing Kind = "stuffing"
	// Shills are many accounts with few followers, which praise a symbol in their own words.
	Shills Kind = "shills"
)

const (
	// The first story waits until a rule can know what is usual. Then one begins in each minute.
	firstStory  = 12 * time.Minute
	storyLength = 2 * time.Minute
	// News moves the logarithm of the price by up to this much in a step.
	newsDrift = 1.2e-5
)

var kinds = []Kind{News, Echo, News, Flood, News, Campaign, News, Stuffing, News, Shills}

// Story is a planted surge of messages about a symbol.
type Story struct {
	Kind     Kind
	Symbol   string
	From, To time.Time
	// Words are the subject of News.
	Words []string
	// Drift is what it adds to the logarithm of the price in each step.
	Drift float64

	number, symbol int
	perMinute      float64
}

// story depends on nothing but the settings, so it can be listed without being simulated.
func (s *Simulation) story(number int) Story {
	random := rand.New(rand.NewPCG(s.Seed, uint64(number)<<8))
	from := s.Start.Add(firstStory + time.Duration(number)*time.Minute + time.Duration(random.IntN(60))*time.Second)
	story := Story{
		Kind: kinds[number%len(kinds)], From: from, To: from.Add(storyLength),
		number: number, symbol: random.IntN(len(s.symbols)), perMinute: 15 + 60*random.Float64(),
	}
	if story.Symbol = s.symbols[story.symbol].name; story.Kind == News {
		subject := pick(random, subjects)
		story.Words, story.Drift = subject.words, subject.sign*newsDrift*(0.4+0.6*random.Float64())
	}
	return story
}

// Stories lists those that begin before a time.
func (s *Simulation) Stories(until time.Time) (stories []Story) {
	for s.Chatter > 0 {
		next := s.story(len(stories))
		if !next.From.Before(until) {
			break
		}
		stories = append(stories, next)
	}
	return stories
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
