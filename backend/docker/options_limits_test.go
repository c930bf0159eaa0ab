package docker

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryListOfTheOptionsHasALimit(t *testing.T) {
	const tooMany = 1001
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Options]()) {
		options := Options{Host: "unix:///nowhere"}
		value := reflect.ValueOf(&options).Elem().FieldByIndex(field.Index)
		switch {
		case field.Name == "Private" || field.Name == "RootCAs":
			continue
		case field.Name == "Proxy":
			options.Proxy.NoProxy = make([]string, tooMany)
		case value.Kind() == reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, tooMany, tooMany))
		case value.Kind() == reflect.Map:
			value.Set(reflect.MakeMap(field.Type))
			for i := range tooMany {
				value.SetMapIndex(reflect.ValueOf(fmt.Sprint(i)), reflect.Zero(field.Type.Elem()))
			}
		default:
			continue
		}
		_, err := New(options)
		assert.Regexp(t, `^[a-z_.]+ has 1001 entries, and the limit is 1000$`, err, field.Name)
	}
}
