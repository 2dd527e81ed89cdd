package live

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/tablefile"
)

// saveNames saves rules that give each C, and each A ten seconds on, the name that the table Names has for its key.
func (r *rig) saveNames(clock, rows string, fresh bool) {
	r.t.Helper()
	source := bytes.Replace(sketch(clock, echoC, noB), []byte(`"events":`), []byte(`"tables": [{"name": "Names", "key": "k", "rows": [`+rows+`],
		"columns": [{"name": "k", "type": "String"}, {"name": "name", "type": "String"}]}], "events":`), 1)
	for _, key := range []string{"C.k", "context.ByK"} {
		source = bytes.Replace(source, []byte(key+`"}}`), []byte(`Lookup('Names', `+key+`, 'name', '?')"}}`), 1)
	}
	_, err := r.Save(r.t.Context(), "main", Change{Source: source, Author: "ann", Fresh: fresh})
	must(r.t, err)
}

func (r *rig) readNames(csv string) *table.Change {
	r.t.Helper()
	names, err := r.main().Table("Names")
	must(r.t, err)
	rows, err := tablefile.Read(names.Table, []byte(csv), tablefile.CSV)
	must(r.t, err)
	return rows.Change
}

func (r *rig) setNames(csv string, fromFile bool) {
	r.t.Helper()
	_, err := r.main().ChangeTable(r.t.Context(), TableEdit{Change: r.readNames(csv), Author: "bob", FromFile: fromFile})
	must(r.t, err)
}

func (r *rig) expectNames(want string) {
	r.t.Helper()
	equal(r.t, "the rows", fmt.Sprint(r.main().Tables()[0].Rows()), want)
}

func TestATableOutlivesEverything(t *testing.T) {
	for name, upset := range map[string]func(r *rig){
		"a crash":          func(r *rig) { r.crash(); r.open() },
		"a restart":        func(r *rig) { r.stop(); r.open() },
		"a snapshot":       func(r *rig) { r.snapshot(); r.crash(); r.open() },
		"a fresh start":    func(r *rig) { r.saveNames(eventClock, `{"k": "a", "name": "Al"}`, true) },
		"a stop and start": func(r *rig) { must(r.t, r.main().Stop(r.t.Context(), "ann")) },
		"a restart of a stopped network": func(r *rig) {
			r.setNames("a,Other", false)
			must(r.t, r.main().Stop(r.t.Context(), "ann"))
			r.setNames("b,Bea", false)
			r.stop()
			r.open()
		},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				r.open()
				r.saveNames(eventClock, `{"k": "a", "name": "Al"}`, false)
				r.post("C@1 a", "C@1 b")
				r.setNames("b,Bea", false)
				r.post("C@2 b")
				upset(r)
				must(t, r.main().Start(t.Context(), "ann"))
				r.post("C@3 a", "C@3 b")
				r.expect("1 Al", "1 ?", "2 Bea", "3 ?", "3 Bea")
				equal(t, "who changed it", r.main().Tables()[0].ChangedBy, "bob")
			})
		})
	}
}

func TestATimerReadsTheRowsOfWhenItIsDue(t *testing.T) {
	bubble(t, func(_ *testing.T, r *rig) {
		r.open()
		r.saveNames(arrivalClock, "", false)
		r.post("A a")
		pass(5 * time.Second)
		r.post("A b")
		r.setNames("a,Al\nb,Bea", false)
		r.stop()
		pass(7 * time.Second)
		r.open()
		r.setNames("a,Late\nb,Bo", false)
		pass(time.Minute)
		r.expect("10 no B for Al", "15 no B for Bo")
	})
}

func TestChangesOfATableDoNotHoldBackAnIdleClock(t *testing.T) {
	bubble(t, func(_ *testing.T, r *rig) {
		r.open()
		r.saveNames(idlingClock, "", false)
		r.post("A@0 a")
		for range 10 {
			r.setNames("a,Al", false)
			pass(2 * time.Second)
		}
		r.expect("10 no B for Al")
	})
}

func TestAnUnchangedFileDoesNotUndoAnEdit(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.open()
		r.saveNames(eventClock, "", false)
		r.setNames("a,Al", true)
		r.setNames("a,Edited\nb,Bea", false)
		r.stop()
		r.open()
		r.setNames("k,name\r\na,Al\r\n", true)
		r.expectNames("[[a Edited] [b Bea]]")
		r.setNames("c,Cy", true)
		r.expectNames("[[c Cy]]")

		r.saveNames(eventClock, `{"k": "d"}`, false)
		r.expectNames("[[d null]]")
		r.setNames("c,Cy", true)
		r.expectNames("[[c Cy]]")
		trail := r.audit()
		equal(t, "the audit trail", []string{trail[2], trail[5]}, []string{
			"bob change table: Names: replace all; rows from 1 to 2",
			"ann change table: Names has its 1 row replaced by the 1 that the rules now list",
		})
	})
}

func TestAChangeThatTheRulesHaveOvertakenHasNoEffectEvenInAReplay(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.open()
		r.saveNames(eventClock, "", false)
		change := r.readNames("a,Al")
		source := bytes.Replace(r.main().Rules().Source, []byte(`"columns": [`), []byte(`"columns": [{"name": "n", "type": "Integer"}, `), 1)
		_, err := r.Save(t.Context(), "main", Change{Source: source})
		must(t, err)
		_, err = r.main().ChangeTable(t.Context(), TableEdit{Change: change})
		is(t, err, table.ErrOtherColumns)
		r.crash()
		r.open()
		r.expectNames("[]")
	})
}
