package config

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/docker/go-units"
	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/profile"
)

const mask = "[secret]"

// userinfo matches a proxy's login, whatever characters it has.
var userinfo = regexp.MustCompile(`(?s)^([a-z0-9]+://)?.*@`)

// Masked returns the keys that are set, as YAML for a person to read. It masks
// all text that may hold a secret: literal values, logins, hooks, commands and JSON.
func (f File) Masked() string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(shown(reflect.ValueOf(f))); err != nil {
		return "# The config cannot be shown: " + err.Error()
	}
	return redact.Secrets(out.String())
}

func shown(v reflect.Value) *yaml.Node {
	if n := shownSpecially(v); n != nil {
		return n
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch v.Kind() {
	case reflect.Pointer:
		return shown(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if value.IsZero() {
				continue
			}
			inner := shown(value)
			if field.Tag.Get("show") == "masked" {
				inner = text(mask)
			}
			n.Content = append(n.Content, text(field.Tag.Get("yaml")), inner)
		}
	case reflect.Slice:
		for _, each := range v.Seq2() {
			if each.Kind() == reflect.Struct && structOf(each.Type()) == nil { // of a Named or a Table
				n.Content = append(n.Content, text(each.FieldByName("Name").String()), shown(each.FieldByName("Value")))
				continue
			}
			n.Kind, n.Content = yaml.SequenceNode, append(n.Content, shown(each))
			if each.Kind() != reflect.Struct {
				n.Style = yaml.FlowStyle
			}
		}
	default:
		return text(fmt.Sprint(v))
	}
	return n
}

// shownSpecially returns nil for a value whose kind says how it is shown.
func shownSpecially(v reflect.Value) *yaml.Node {
	switch t := v.Interface().(type) {
	case Value:
		return t.shown(mask)
	case Proxy:
		n := shown(reflect.ValueOf(struct {
			NoProxy Words `yaml:"no_proxy"`
		}{t.NoProxy}))
		for _, scheme := range []Entry[Value]{{"http", t.HTTP}, {"https", t.HTTPS}} {
			if scheme.Value != (Value{}) {
				*child(n, scheme.Name) = *scheme.Value.shown(userinfo.ReplaceAllString(scheme.Value.Literal, "${1}"+mask+"@"))
			}
		}
		return n
	case Command:
		return text(mask)
	case JSON:
		return Value{File: t.File}.shown(mask)
	case History:
		if t.Off {
			return text("off")
		}
		return shown(reflect.ValueOf(t.Limits))
	case Budget:
		if t.Auto {
			return text("auto")
		}
		return shown(reflect.ValueOf(t.Quantities))
	case Quantities:
		return text(profile.Quantities(t).String())
	case Floor:
		if t < 0 {
			return text("off")
		}
		return shown(reflect.ValueOf(Size(t)))
	case Size:
		return text(units.BytesSize(float64(t)))
	case Duration, Age:
		return text(time.Duration(v.Int()).String())
	case Hours:
		return text(time.Time{}.Add(t.From).Format("15:04-") + time.Time{}.Add(t.To).Format("15:04"))
	}
	return nil
}

// shown says where the value is read, or else gives what stands for its literal.
func (v Value) shown(literal string) *yaml.Node {
	n := &yaml.Node{Style: yaml.FlowStyle}
	switch {
	case v.File != "":
		*child(n, "file") = *text(string(v.File))
	case v.Variable != "":
		*child(n, "env") = *text(string(v.Variable))
	default:
		return text(literal)
	}
	return n
}
