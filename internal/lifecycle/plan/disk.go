package plan

// DefaultMinFreeDisk is what a config's MinFreeDisk of zero means.
const DefaultMinFreeDisk = 2 << 30

// Disk is how much room a backend's disk has.
type Disk int

// The states of a disk. One that cannot be measured counts as roomy.
const (
	Roomy Disk = iota
	Tight      // no stopped worker is kept, as those are PitCrew's own to trim
	Low        // nor is any worker started
)

// After returns the state once the disk is seen to have so many bytes free. It
// stays tight up to twice the floor, or restocking would fill it again.
func (d Disk) After(free, floor int64) Disk {
	switch {
	case free < floor:
		return Low
	case d != Roomy && free/2 < floor:
		return Tight
	}
	return Roomy
}
