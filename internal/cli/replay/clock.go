package replay

import (
	"cmp"
	"container/heap"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// clock is virtual time, and what is to happen in it.
type clock struct {
	now    time.Time
	events events
	count  int
}

type event struct {
	at    time.Time
	order int // among those of one instant
	run   func()
}

func (c *clock) at(t time.Time, run func()) {
	c.count++
	heap.Push(&c.events, &event{timing.Latest(t, c.now), c.count, run})
}

func (c *clock) after(d time.Duration, run func()) { c.at(c.now.Add(d), run) }

// tick plays the next instant at which anything happens, and reports whether there was one.
func (c *clock) tick() bool {
	if len(c.events) == 0 {
		return false
	}
	c.now = c.events[0].at
	for len(c.events) > 0 && c.events[0].at.Equal(c.now) {
		next := c.events[0]
		heap.Pop(&c.events)
		next.run()
	}
	return true
}

// events is a heap, with the earliest first.
type events []*event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }

func (e events) Less(i, j int) bool {
	return cmp.Or(e[i].at.Compare(e[j].at), e[i].order-e[j].order) < 0
}

func (e *events) Push(x any) {
	if added, ok := x.(*event); ok {
		*e = append(*e, added)
	}
}

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
