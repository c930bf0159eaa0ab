package console

// A bar is drawn from parts. Its positions run from 0 to 1.
type bar struct {
	Parts []part
	// Cuts are where it is divided into cells.
	Cuts []float64
	// Mark points out a position. Zero means none.
	Mark float64
}

// A part is a labelled figure, and the stretch of a bar that stands for it.
type part struct {
	// Class picks its colour in the style sheet.
	Class, Name, Text string
	Start, Width      float64
}

// stacked lays parts end to end, and scales their widths so that the larger of whole and their sum fills the bar.
func stacked(whole float64, parts ...part) bar {
	var sum float64
	for i := range parts {
		parts[i].Start = sum
		sum += parts[i].Width
	}
	b := bar{Parts: parts}
	if sum > 0 {
		for i := range parts {
			parts[i].Start /= max(whole, sum)
			parts[i].Width /= max(whole, sum)
		}
	}
	return b
}

// cuts divides a bar into n cells, unless there would be too many to tell apart.
func cuts(n int) (at []float64) {
	for i := 1; i < n && n <= 32; i++ {
		at = append(at, float64(i)/float64(n))
	}
	return at
}
