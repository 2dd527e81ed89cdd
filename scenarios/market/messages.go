package market

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// MaxChatter is a message about each symbol in every step.
const MaxChatter = 60_000 / step

// Subjects share no word with each other, or with the small talk.
var subjects = []struct {
	sign  float64
	words []string
}{
	{1, []string{"merger", "bid", "takeover", "premium"}},
	{1, []string{"earnings", "beat", "record", "profit"}},
	{1, []string{"contract", "wins", "billion", "government"}},
	{1, []string{"patent", "approval", "breakthrough", "trial"}},
	{1, []string{"buyback", "dividend", "raised", "payout"}},
	{-1, []string{"recall", "defect", "safety", "lawsuit"}},
	{-1, []string{"strike", "union", "walkout", "plant"}},
	{-1, []string{"fraud", "probe", "auditor", "resigns"}},
	{-1, []string{"outage", "hack", "breach", "customers"}},
	{-1, []string{"warning", "guidance", "cut", "losses"}},
}

var (
	smallTalk = strings.Fields(`chart price volume today week morning close open holding selling buying watching thinking waiting looks feels
		seems quiet busy steady cheap dear long short trend range support level target position portfolio sector shares stock market analyst
		report call news rumour maybe really still again early late anyone thoughts wow interesting honestly careful patience tomorrow yesterday`)
	glue   = strings.Fields("the a is on of to and for with this that after just now")
	praise = strings.Fields("moon rocket gem soaring unstoppable bargain")
)

type message struct {
	author, text string
	followers    int
}

// crowd is the state of those who write.
type crowd struct {
	random *rand.Rand
	// running has the stories that have not ended, the last of which has not begun. It has had so many.
	running []Story
	stories int
}

// talk adds a step's messages, and lets news move prices.
func (s *Simulation) talk(began int64) {
	if s.Chatter == 0 {
		return
	}
	c, now := &s.crowd, time.UnixMilli(began)
	for len(c.running) == 0 || !c.running[len(c.running)-1].From.After(now) {
		c.running, c.stories = append(c.running, s.story(c.stories)), c.stories+1
	}
	c.running = slices.DeleteFunc(c.running, func(story Story) bool { return !story.To.After(now) })
	write := func(symbol string, m message) {
		s.pending = append(s.pending, record{symbol: symbol, time: began + c.random.Int64N(step), message: &m})
	}
	for range c.arrivals(s.Chatter * float64(len(s.symbols))) {
		symbol := pick(c.random, s.symbols).name
		write(symbol, c.byAnyone(c.sentence(symbol)))
	}
	for _, story := range c.running[:len(c.running)-1] {
		s.symbols[story.symbol].logPrice += story.Drift
		for range c.arrivals(story.perMinute) {
			write(story.Symbol, s.tell(story))
		}
	}
}

// arrivals counts those of a Poisson process in one step.
func (c *crowd) arrivals(perMinute float64) (n int) {
	for at := c.random.ExpFloat64(); at < perMinute/MaxChatter; at += c.random.ExpFloat64() {
		n++
	}
	return n
}

func (s *Simulation) tell(story Story) message {
	c, symbol := &s.crowd, story.Symbol
	switch story.Kind {
	case News:
		return c.byAnyone(c.sentence(symbol, pick(c.random, story.Words), pick(c.random, story.Words)))
	case Echo:
		return c.byAnyone(fmt.Sprintf("RT @pundit%d: My cat walked over the keyboard and bought $%s", story.number, symbol))
	case Flood:
		return c.byBot(story, 3, c.sentence(symbol, pick(c.random, praise)))
	case Campaign:
		return c.byBot(story, 1000, fmt.Sprintf("$%s will gain %d%%! Free tips at https://tips.example/%x", symbol, 100+c.random.IntN(900), c.random.Uint32()))
	case Stuffing:
		text := c.sentence(symbol)
		for range 5 {
			text += " $" + pick(c.random, s.symbols).name
		}
		return c.byBot(story, 1000, text)
	}
	return c.byBot(story, 1000, c.sentence(symbol, pick(c.random, praise), pick(c.random, praise)))
}

// sentence mixes some words with a symbol's tag and small talk.
func (c *crowd) sentence(symbol string, words ...string) string {
	words = append(words, "$"+symbol, pick(c.random, glue), pick(c.random, glue))
	for range 2 + c.random.IntN(3) {
		words = append(words, pick(c.random, smallTalk))
	}
	c.random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return strings.Join(words, " ")
}

// byAnyone chooses among many authors, of whom a few have most of the followers.
func (c *crowd) byAnyone(text string) message {
	rank := 1 + c.random.IntN(100_000)
	return message{fmt.Sprint("user", rank), text, int(2e6 / math.Pow(float64(rank), 0.8))}
}

func (c *crowd) byBot(story Story, accounts int, text string) message {
	account := c.random.IntN(accounts)
	return message{fmt.Sprint("user", 1_000_000+1000*story.number+account), text, account % 20}
}
