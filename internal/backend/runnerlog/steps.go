package runnerlog

import (
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/text/shorten"
	"github.com/pitcrew/pitcrew/internal/timing"
)

// A job chooses its steps' names, and can forge the lines that tell of them.
const (
	// MaxSteps is how many steps are read of one job.
	MaxSteps = 1000
	// maxStepName is the most bytes that are kept of a name.
	maxStepName = 200
)

// The results of a step, in the words that GitHub has for a job's.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	Canceled  = "canceled"
	Skipped   = "skipped"
)

// stepResults maps the runner's words to those. It sets no result on a step that goes well.
var stepResults = map[string]string{
	"": Succeeded, "Succeeded": Succeeded, "SucceededWithIssues": Succeeded,
	"Failed": Failed, "Abandoned": Failed, "Canceled": Canceled, "Skipped": Skipped,
}

// A Step is a history.Step, which describes the fields.
type Step struct {
	Number              int
	Name                string
	Result              string
	TimedOut            bool
	ContinuedOnError    bool
	Started, Ended      time.Time
	FirstLine, LastLine int64
}

// A StepReader finds a job's steps in its worker's output. The zero value is ready to use.
type StepReader struct {
	// Steps are those that have started, in that order.
	Steps []Step
	// Incomplete reports that steps may be missing: the output has a gap, or tells of more than MaxSteps.
	Incomplete bool

	// current is the number of the step that the runner is waiting for, or zero.
	current int
	// background has the numbers of the steps that run beside it, by their ids.
	background map[string]int
	// continued reports that the next result is that of a step which failed, and has continue-on-error.
	continued bool

	// line and at are the number and time of the line that is being read.
	line int64
	at   time.Time
}

// stepSources has the reader of each of the runner's classes that tells of steps.
var stepSources = map[string]func(*StepReader, string){
	"JobRunner":                 (*StepReader).readJobRunner,
	"StepsRunner":               (*StepReader).readStepsRunner,
	"ExecutionContext":          (*StepReader).readExecutionContext,
	"CompositeActionHandler":    (*StepReader).readCompositeAction,
	"BackgroundStepCoordinator": (*StepReader).readBackground,
}

// MayTellOfStep is a quick test that passes every line which starts or ends a step, and few others.
func MayTellOfStep(line string) bool {
	return strings.Contains(line, "Runner] ") || strings.Contains(line, "BackgroundStepCoordinator] ")
}

// Add takes the next line, with its number and the time at which it was captured.
func (r *StepReader) Add(number int64, captured time.Time, line string) {
	// This spares most lines of a long output the cost of ParseTrace.
	if !MayTellOfStep(line) && !strings.Contains(line, " result") {
		return
	}
	trace, _ := ParseTrace(line)
	read := stepSources[trace.Source]
	if trace.Process != Worker || read == nil {
		return
	}
	r.line = number
	r.at = trace.printedAt(captured)
	read(r, trace.Text)
}

// Gap takes in that lines are missing. A result after them may be another step's, so the current step gets none.
func (r *StepReader) Gap() {
	r.Incomplete = true
	r.current = 0
	r.continued = false
}

// readJobRunner finds the two steps that GitHub shows around a job's own.
func (r *StepReader) readJobRunner(text string) {
	switch {
	case text == "Initialize job. Getting all job steps.":
		r.start("Set up job")
	case text == "Job initialize failed.":
		r.endCurrent(Failed)
	case text == "Job is cancelled during initialize.":
		r.endCurrent(Canceled)
	case strings.HasPrefix(text, "Total job steps: "):
		r.endCurrent(Succeeded)
	case text == "Finalize job.":
		r.start("Complete job")
	case strings.HasPrefix(text, "Job result after all job steps finish: "):
		r.endCurrent(Succeeded)
	}
}

func (r *StepReader) readStepsRunner(text string) {
	if name, ok := strings.CutPrefix(text, "Processing step: DisplayName='"); ok {
		r.start(strings.TrimSuffix(name, "'"))
		return
	}
	if result, ok := strings.CutPrefix(text, "Step result:"); ok {
		r.endCurrent(stepResults[strings.TrimSpace(result)])
		return
	}
	switch {
	case text == "Skipping step due to condition evaluation.":
		r.endCurrent(Skipped)
	case text == "Update job result with current step result 'Failed'.":
		// A step whose "if" or "env" cannot be evaluated never runs, and has only this line.
		r.endCurrent(Failed)
	case strings.HasPrefix(text, "Caught timeout exception from step: ") && r.current != 0:
		r.Steps[r.current-1].TimedOut = true
	}
}

func (r *StepReader) readExecutionContext(text string) {
	if text == "Updated step result (continue on error)" {
		r.continued = true
	}
}

// readCompositeAction passes over the steps inside a composite action, which GitHub shows as one.
func (r *StepReader) readCompositeAction(text string) {
	if strings.HasPrefix(text, "Step result:") {
		r.continued = false
	}
}

func (r *StepReader) readBackground(text string) {
	text, ok := strings.CutPrefix(text, "Background step '")
	id, news, _ := strings.Cut(text, "' ")
	if !ok {
		return
	}
	id = stepName(id)
	if result, ok := strings.CutPrefix(news, "completed with result: "); ok {
		r.end(r.background[id], stepResults[result])
		delete(r.background, id)
		return
	}
	switch {
	case news == "waiting for slot." && r.current != 0:
		if r.background == nil {
			r.background = map[string]int{}
		}
		r.background[id] = r.current
		r.current = 0
	case strings.HasPrefix(news, "timed out after ") && r.background[id] != 0:
		r.Steps[r.background[id]-1].TimedOut = true
	}
}

func (r *StepReader) start(name string) {
	if len(r.Steps) == MaxSteps {
		r.Gap()
		return
	}
	r.current = len(r.Steps) + 1
	r.Steps = append(r.Steps, Step{Number: r.current, Name: stepName(name), Started: r.at, FirstLine: r.line})
}

func (r *StepReader) endCurrent(result string) {
	r.end(r.current, result)
	r.current = 0
}

// end ends the step of a number, unless that is zero.
func (r *StepReader) end(number int, result string) {
	continued := r.continued
	r.continued = false
	if number == 0 {
		return
	}
	step := &r.Steps[number-1]
	step.Result = result
	step.Ended = timing.Latest(r.at, step.Started)
	step.LastLine = r.line
	if continued {
		step.Result = Failed
		step.ContinuedOnError = true
	}
}

// stepName returns a copy of a name, so that it does not keep a long line in memory.
func stepName(name string) string { return strings.Clone(shorten.To(maxStepName, name)) }
