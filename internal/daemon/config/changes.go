package config

import (
	"fmt"
	"reflect"
	"time"

	"github.com/docker/go-units"
)

// Changes lists the keys in which two of the schema's structs differ. It gives
// the old and new values only for numbers, because text such as a hook may hold a secret.
func Changes[T File | Profile](before, after T) []string {
	return changes("", reflect.ValueOf(before), reflect.ValueOf(after))
}

func changes(key string, before, after reflect.Value) (all []string) {
	t := before.Type()
	switch {
	case reflect.DeepEqual(before.Interface(), after.Interface()):
		return nil
	case t.Kind() == reflect.Struct && structOf(t) != nil:
		for i, name := range keysOf(t) {
			all = append(all, changes(joinKey(key, name), before.Field(i), after.Field(i))...)
		}
		return all
	}
	if from, ok := formatNumber(before); ok {
		to, _ := formatNumber(after)
		key += " from " + from + " to " + to
	}
	return []string{key}
}

// formatNumber formats a value, if it is of a numeric type.
func formatNumber(v reflect.Value) (text string, ok bool) {
	switch n := v.Interface().(type) {
	case int, int64, float64, bool:
		return fmt.Sprint(n), true
	case *int:
		text = fmt.Sprint(reflect.Indirect(v))
	case Duration, Age:
		text = time.Duration(v.Int()).String()
	case Size:
		text = units.BytesSize(float64(n))
	default:
		return "", false
	}
	if v.IsZero() {
		text = "the default"
	}
	return text, true
}
