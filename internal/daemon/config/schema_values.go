package config

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/pitcrew/pitcrew/internal/daemon/alert"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	decimalPattern  = `(\d+(\.\d*)?|\.\d+)`
	durationPattern = `\+? *([\d. ]+(h|m|s|ms|us|ns|µs|μs) *)+`
)

// customSchema returns the ways to write a type that reads itself, or nil for any other.
func (d definitions) customSchema(v reflect.Value) *Schema {
	switch v.Interface().(type) {
	case Path, SecretPath, Ref, Zone, HostAddress, SecurityOpt, Share, Days, URL, PeerURL:
		return anyText()
	case Words, GPUs, Command, Hours:
		return listOf(anyText())
	case Variable:
		return matching(strings.Trim(variablePattern.String(), "^$"))
	case Address: // YAML 1.1 reads off as false
		return anyOf(choice("off"), matching(`.*:\d+`), &Schema{Type: []string{"boolean"}})
	case Size:
		return size()
	case Floor:
		return anyOf(size(), choice("off", "no", "false"), &Schema{Type: []string{"boolean"}})
	case Duration:
		return matching(ignoreCase(durationPattern))
	case Age:
		return matching(ignoreCase(durationPattern + `|\+?` + decimalPattern + ` *d(ays?)?`))
	case Price:
		return amount()
	case Weight:
		return integer(new(1))
	case Backend:
		return choice(OnDocker, OnTart, OnSwarm)
	case AlertFormat:
		return choice(alert.JSON, alert.Slack)
	case AlertKinds:
		one := choice(alert.Kinds()...)
		return listOf(anyOf(one.AnyOf[0], matching(ignoreCase(`([ ,]*(`+strings.Join(one.AnyOf[0].Enum, "|")+`))+[ ,]*`))))
	case History:
		return anyOf(d.ref(reflect.TypeFor[Retention]()), boolean())
	case Mirror:
		return anyOf(d.ref(reflect.TypeFor[MirrorLimits]()), onOrOff())
	case MirrorSwitch:
		return onOrOff()
	case Quantities:
		return quantities()
	case Budget:
		return anyOf(choice("auto"), quantities())
	case Peers:
		return listOf(d.schemaOf(reflect.TypeFor[Peer]()))
	case Build, Tmpfs, Cache, Peer:
		return anyOf(anyText(), d.ref(v.Type()))
	case Mount:
		return anyOf(anyText(), d.ref(reflect.TypeFor[longMount]()))
	case Ulimit:
		return anyOf(anyText(), d.ref(reflect.TypeFor[longUlimit]()))
	case JSON:
		return anyOf(anyText(), mappingOf(nil))
	case Value:
		return anyOf(anyText(), d.ref(reflect.TypeFor[valueSource]()))
	case Env:
		return tableOf(d.schemaOf(reflect.TypeFor[Value]()))
	case BuildArgs:
		return tableOf(anyText())
	case Proxy:
		return anyOf(d.schemaOf(reflect.TypeFor[Value]()), d.ref(v.Type()))
	}
	return nil
}

// valueSource is the mapping that a [Value] may be written as.
type valueSource struct {
	File Path     `yaml:"file" doc:"A file that holds the text."`
	Env  Variable `yaml:"env" doc:"The manager's variable that holds the text."`
}

// schemaOfKey returns the ways to write a key that is read as any text, and that the manager checks.
func schemaOfKey(key string) *Schema {
	switch key {
	case "File.shutdown":
		return choice("drain", "detach", "terminate")
	case "File.instance":
		return anyOf(matching(`[A-Za-z0-9._-]{0,40}`), &Schema{Type: []string{"number", "boolean"}})
	}
	return nil
}

// anyText accepts every scalar, because the loader reads 22.04 and true as text.
func anyText() *Schema { return &Schema{Type: []string{"string", "number", "boolean"}} }

func matching(pattern string) *Schema {
	return &Schema{Type: []string{"string"}, Pattern: `^\s*(` + pattern + `)\s*$`}
}

// choice lists the words for an editor to offer, and accepts them in upper or lower case.
func choice[T ~string](words ...T) *Schema {
	var enum []string
	for _, word := range words {
		enum = append(enum, string(word))
	}
	return anyOf(&Schema{Enum: enum}, matching(ignoreCase(strings.Join(enum, "|"))))
}

// ignoreCase rewrites the letters that stand outside a class, as a JSON Schema's patterns have no flags.
func ignoreCase(pattern string) string {
	return regexp.MustCompile(`\\.|\[.*?\]|[a-z]`).ReplaceAllStringFunc(pattern, func(part string) string {
		if len(part) > 1 {
			return part
		}
		return "[" + part + strings.ToUpper(part) + "]"
	})
}

func boolean() *Schema {
	return anyOf(&Schema{Type: []string{"boolean"}}, matching(ignoreCase("true|false|yes|no|on|off")))
}

// onOrOff is a boolean for which an editor offers on and off.
func onOrOff() *Schema { return anyOf(&Schema{Enum: []string{"on", "off"}}, boolean()) }

func integer(least *int) *Schema {
	return anyOf(&Schema{Type: []string{"integer"}, Minimum: least}, matching(`[+-]?\d+`))
}

func amount() *Schema {
	return anyOf(&Schema{Type: []string{"number"}, Minimum: new(0)}, matching(`\+?`+decimalPattern))
}

func size() *Schema {
	return anyOf(matching(ignoreCase(decimalPattern+` *((k|m|g|t)i?)?b?`)), &Schema{Type: []string{"number"}, Minimum: new(0)})
}

func quantities() *Schema {
	named := mappingOf(amount())
	named.Properties = map[string]*Schema{profile.CPUs: amount(), profile.Memory: size(), profile.Units: amount(), profile.MacOSVMs: amount()}
	for name, form := range named.Properties {
		form.Description = "The amount of " + name + "."
	}
	return anyOf(amount(), named)
}
