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
	if err := encoder.Encode(maskedNode(reflect.ValueOf(f))); err != nil {
		return "# The config cannot be shown: " + err.Error()
	}
	return redact.Secrets(out.String())
}

func maskedNode(v reflect.Value) *yaml.Node {
	if n := customMaskedNode(v); n != nil {
		return n
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch v.Kind() {
	case reflect.Pointer:
		return maskedNode(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if value.IsZero() {
				continue
			}
			inner := maskedNode(value)
			if field.Tag.Get("show") == "masked" {
				inner = textNode(mask)
			}
			n.Content = append(n.Content, textNode(field.Tag.Get("yaml")), inner)
		}
	case reflect.Slice:
		for _, each := range v.Seq2() {
			if each.Kind() == reflect.Struct && structOf(each.Type()) == nil { // of a Named or a Table
				n.Content = append(n.Content, textNode(each.FieldByName("Name").String()), maskedNode(each.FieldByName("Value")))
				continue
			}
			n.Kind = yaml.SequenceNode
			n.Content = append(n.Content, maskedNode(each))
			if each.Kind() != reflect.Struct {
				n.Style = yaml.FlowStyle
			}
		}
	default:
		return textNode(fmt.Sprint(v))
	}
	return n
}

// customMaskedNode shows the types that need special treatment. It returns nil for any other.
func customMaskedNode(v reflect.Value) *yaml.Node {
	switch t := v.Interface().(type) {
	case Value:
		return t.maskedNode(mask)
	case Proxy:
		n := maskedNode(reflect.ValueOf(struct {
			NoProxy Words `yaml:"no_proxy"`
		}{t.NoProxy}))
		for _, scheme := range []Entry[Value]{{"http", t.HTTP}, {"https", t.HTTPS}} {
			if scheme.Value != (Value{}) {
				*ensureChild(n, scheme.Name) = *scheme.Value.maskedNode(userinfo.ReplaceAllString(scheme.Value.Literal, "${1}"+mask+"@"))
			}
		}
		return n
	case Command:
		return textNode(mask)
	case JSON:
		return Value{File: t.File}.maskedNode(mask)
	case History:
		if t.Off {
			return textNode("off")
		}
		return maskedNode(reflect.ValueOf(t.Limits))
	case Mirror: // one that is off is zero, and is left out
		if t.Limits == (MirrorLimits{}) {
			return textNode("on")
		}
		return maskedNode(reflect.ValueOf(t.Limits))
	case Budget:
		if t.Auto {
			return textNode("auto")
		}
		return maskedNode(reflect.ValueOf(t.Quantities))
	case Quantities:
		return textNode(profile.Quantities(t).String())
	case Floor:
		if t < 0 {
			return textNode("off")
		}
		return maskedNode(reflect.ValueOf(Size(t)))
	case Size:
		return textNode(units.BytesSize(float64(t)))
	case Duration, Age:
		return textNode(time.Duration(v.Int()).String())
	case Hours:
		return textNode(time.Time{}.Add(t.From).Format("15:04-") + time.Time{}.Add(t.To).Format("15:04"))
	}
	return nil
}

// maskedNode shows the file or variable that holds the value, or else the given text.
func (v Value) maskedNode(literal string) *yaml.Node {
	n := &yaml.Node{Style: yaml.FlowStyle}
	switch {
	case v.File != "":
		*ensureChild(n, "file") = *textNode(string(v.File))
	case v.Variable != "":
		*ensureChild(n, "env") = *textNode(string(v.Variable))
	default:
		return textNode(literal)
	}
	return n
}
