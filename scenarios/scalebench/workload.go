//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// workload is so many copies of a rule, and a stream in which each card pays at one merchant, a payment a millisecond.
type workload struct {
	rule                    rule
	rules, merchants, cards int
}

// rule reports a large payment, with what its card has spent in the window so far.
type rule struct {
	// fields has MERCHANT where each copy names its own.
	fields string
	// window is in milliseconds. Without one, a payment stands alone.
	window int64
}

const (
	largeAmount = 999
	minute, day = 60_000, 86_400_000

	spending = `"epaType": "Aggregate", "computedVariables": [{"name": "Spent", "aggregationType": "Sum", "p": "p.amount"}],
		"assertion": "current.amount >= 999", "derivedEvents": [{"name": "Alert", "expressions": {"card": "current.card", "spent": "Spent"}}]`
	everyPayment = `"inputEvents": [{"name": "Payment", "alias": "p", "consumptionPolicy": "Reuse"}], `
)

var (
	merchantFilter = rule{fields: `"epaType": "Basic",
		"inputEvents": [{"name": "Payment", "alias": "p", "filterExpression": "p.merchant = 'MERCHANT' and p.amount >= 999"}],
		"derivedEvents": [{"name": "Alert", "expressions": {"card": "p.card", "spent": "p.amount"}}]`}
	merchantMinute = rule{`"key": "card", "window": {"type": "Tumbling", "duration": "1m"},
		"inputEvents": [{"name": "Payment", "alias": "p", "filterExpression": "p.merchant = 'MERCHANT'"}], ` + spending, minute}
	cardDay = rule{`"key": "card", "window": {"type": "Tumbling", "duration": "1d"}, ` + everyPayment + spending, day}
	// No run is long enough to tell a day from a card's first payment from a day by the clock.
	cardContext = rule{`"context": "CardDay", ` + everyPayment + spending, day}
)

const networkFormat = `{"epn": {"name": "scale", "events": [
	{"name": "Payment", "attributes": [{"name": "card", "type": "String"}, {"name": "merchant", "type": "String"}, {"name": "amount", "type": "Double"}]},
	{"name": "Alert", "attributes": [{"name": "card", "type": "String"}, {"name": "spent", "type": "Double"}]}],
	"epas": [%s], "contexts": {
	"temporal": [{"name": "Day", "type": "TemporalInterval",
		"initiators": [{"initiatorType": "Event", "name": "Payment", "initiatorPolicy": "Ignore"}],
		"terminators": [{"terminatorType": "RelativeTime", "relativeTime": 86400000, "terminationType": "Terminate"}]}],
	"segmentation": [{"name": "Card", "participantEvents": [{"name": "Payment", "expression": "Payment.card"}]}],
	"composite": [{"name": "CardDay", "temporalContexts": [{"name": "Day"}], "segmentationContexts": [{"name": "Card"}]}]}}}`

func (w workload) network() []byte {
	rules := make([]string, w.rules)
	for i := range rules {
		rules[i] = fmt.Sprintf(`{"name": "Rule%d", %s}`, i, strings.Replace(w.rule.fields, "MERCHANT", string(appendMerchant(nil, i)), 1))
	}
	return fmt.Appendf(nil, networkFormat, strings.Join(rules, ",\n"))
}

func appendCard(text []byte, card int) []byte {
	return strconv.AppendInt(text, 4_000_000_000_000_000+int64(card), 10)
}

func appendMerchant(text []byte, merchant int) []byte {
	return strconv.AppendInt(append(text, "shop-"...), 100_000+int64(merchant), 10)
}

type payment struct {
	time                   int64
	card, merchant, amount int
}

// stream makes payments, and works out in the plainest way which alerts they must give.
type stream struct {
	workload
	random *rand.Rand
	now    int64
	spent  []int32
	wanted []alert
}

type alert struct {
	card  string
	spent float64
}

func newStream(w workload) *stream {
	return &stream{workload: w, random: rand.New(rand.NewPCG(1, 0)), spent: make([]int32, w.cards)}
}

// next takes each card in turn, which opens all keys, and then cards at random.
func (s *stream) next() payment {
	p := payment{time: s.now, card: int(s.now), amount: s.random.IntN(1000)}
	if s.now++; p.card >= s.cards {
		p.card = s.random.IntN(s.cards)
	}
	if s.rule.window == 0 {
		s.spent[p.card] = 0
	} else if p.time%s.rule.window == 0 {
		clear(s.spent)
	}
	s.spent[p.card] += int32(p.amount)
	if p.merchant = p.card % s.merchants; p.amount >= largeAmount && p.merchant < s.rules {
		s.wanted = append(s.wanted, alert{string(appendCard(nil, p.card)), float64(s.spent[p.card])})
	}
	return p
}

func (p payment) appendLine(text []byte) []byte {
	text = strconv.AppendInt(append(text, `{"Name":"Payment","OccurrenceTime":`...), p.time, 10)
	text = appendCard(append(text, `,"card":"`...), p.card)
	text = appendMerchant(append(text, `","merchant":"`...), p.merchant)
	return append(strconv.AppendInt(append(text, `","amount":`...), int64(p.amount), 10), "}\n"...)
}
