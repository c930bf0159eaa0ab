package mirror

import "github.com/pitcrew/pitcrew/lifecycle"

// A Use is something more that one worker's job has had of the mirror.
type Use struct {
	Worker, Profile string
	lifecycle.MirrorUse
}
