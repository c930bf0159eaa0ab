package demo

import (
	"fmt"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// work uses some CPU and memory for $TAKES seconds. It needs only sh and sleep.
const work = `sleep "$TAKES" >/dev/null 2>&1 &
timer=$!
while :; do
	data=0123456789abcdef
	while [ ${#data} -lt 500000 ]; do data=$data$data; done
	echo "processed ${#data} bytes" >result
	sleep 0.1
	kill -0 "$timer" 2>/dev/null || break
done`

// steps returns what each of the batch's jobs runs. A job that is held has none: GitHub ends it.
func (b batch) steps() []githubtest.Step {
	if b.duration == 0 {
		return nil
	}
	check := `test -s result`
	if b.result == githubtest.Failed {
		check = `test -s missing`
	}
	return []githubtest.Step{
		{Name: "Work", Run: work, Env: map[string]string{"TAKES": fmt.Sprintf("%.3f", b.duration.Seconds())}},
		{Name: "Check the result", Run: check},
	}
}
