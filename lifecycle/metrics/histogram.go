package metrics

import "slices"

// A histogram counts observations. A copy does not see those that are made later.
type histogram struct {
	bounds []float64
	// within holds how many were at most each bound. It is nil before the first.
	within     []float64
	sum, count float64
}

func (h histogram) with(observed float64) histogram {
	within := make([]float64, len(h.bounds))
	copy(within, h.within)
	first, _ := slices.BinarySearch(h.bounds, observed)
	for i := first; i < len(within); i++ {
		within[i]++
	}
	return histogram{h.bounds, within, h.sum + observed, h.count + 1}
}

func (histogram) kind(string) string { return "histogram" }

func (h histogram) lines() (all []line) {
	for i, bound := range h.bounds {
		l := line{suffix: "_bucket", label: "le", bound: formatFloat(bound)}
		if h.within != nil {
			l.number = h.within[i]
		}
		all = append(all, l)
	}
	return append(all, line{"_bucket", "le", "+Inf", h.count}, line{suffix: "_sum", number: h.sum}, line{suffix: "_count", number: h.count})
}
