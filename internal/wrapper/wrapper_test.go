package wrapper_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/wrapper"
)

type (
	runner interface{ Run() }
	parker interface{ Park() string }

	engine    struct{}
	forgetful struct{ runner }
	careful   struct{ runner }
	hiding    struct{ runner }
	parking   struct{ careful }
	extended  struct{ *engine }
	named     struct{ inner *engine }
	nested    struct{ *forgetful }
	mistyped  struct{ runner }
)

func (*engine) Run()             {}
func (*engine) Park() string     { return "engine" }
func (w careful) Unwrap() runner { return w.runner }
func (hiding) Unwrap() runner    { return nil }
func (parking) Park() string     { return "wrapper" }
func (w *named) Run()            { w.inner.Run() }
func (w mistyped) Unwrap() any   { return w.runner }

func TestAnAbilityIsFoundOrItsLossIsNamed(t *testing.T) {
	inner := new(engine)
	for name, c := range map[string]struct {
		value   runner
		parks   string
		missing string
	}{
		"nil":                         {},
		"no wrapper":                  {value: inner, parks: "engine"},
		"two wrappers":                {value: careful{careful{inner}}, parks: "engine"},
		"the outermost comes first":   {value: careful{parking{careful{inner}}}, parks: "wrapper"},
		"an embedded concrete type":   {value: extended{inner}, parks: "engine"},
		"hidden on purpose":           {value: hiding{inner}},
		"no Unwrap":                   {value: forgetful{inner}, missing: "wrapper_test.forgetful"},
		"no Unwrap further in":        {value: careful{&forgetful{inner}}, missing: "*wrapper_test.forgetful"},
		"a named field":               {value: &named{inner}, missing: "*wrapper_test.named"},
		"an embedded wrapper":         {value: nested{&forgetful{inner}}, missing: "wrapper_test.nested"},
		"an Unwrap of the wrong type": {value: mistyped{inner}, missing: "wrapper_test.mistyped"},
	} {
		t.Run(name, func(t *testing.T) {
			var parks string
			if p, ok := wrapper.As[parker](c.value); ok {
				parks = p.Park()
			}
			assert.Equal(t, c.parks, parks)
			assert.Equal(t, c.missing, wrapper.MissingUnwrap(c.value))
		})
	}
}
