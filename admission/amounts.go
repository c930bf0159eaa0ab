package admission

import (
	"math"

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
	block amounts // allocated ahead, as a plan needs many
}

func (d *dimensions) zero() amounts {
	n := len(d.names)
	if len(d.block) < n {
		d.block = make(amounts, 128*n)
	}
	a := d.block[:n:n]
	d.block = d.block[n:]
	return a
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
