package admission

import (
	"maps"
	"math"
	"slices"

	"github.com/pitcrew/pitcrew/profile"
)

// amounts has a number for each quantity of a budget. They are whole numbers,
// of bytes or thousandths, so that sums are exact: ten of 0.1 fit in 1.
type amounts []float64

func (a amounts) add(b amounts, times int) {
	for i := range a {
		a[i] += b[i] * float64(times)
	}
}

// dimensions are the names of a budget's quantities, in order.
type dimensions struct {
	names []string
	// A plan needs many amounts, so they are cut from a block that the next plan uses again.
	block amounts
	used  int
}

// reset takes a budget's names, and takes back every amounts.
func (d *dimensions) reset(budget profile.Quantities) {
	d.names = slices.AppendSeq(d.names[:0], maps.Keys(budget))
	slices.Sort(d.names)
	clear(d.block[:d.used])
	d.used = 0
}

func (d *dimensions) zero() amounts {
	n := len(d.names)
	if d.used+n > len(d.block) {
		d.block = make(amounts, max(2*len(d.block), 128*n))
		d.used = 0
	}
	d.used += n
	return d.block[d.used-n : d.used : d.used]
}

func (d *dimensions) of(q profile.Quantities) amounts {
	a := d.zero()
	for i, name := range d.names {
		a[i] = math.Round(q[name] * scale(name))
	}
	return a
}

// plain converts an amount of the ith quantity back.
func (d *dimensions) plain(i int, amount float64) float64 { return amount / scale(d.names[i]) }

func scale(name string) float64 {
	if name == profile.Memory {
		return 1
	}
	return 1000
}
