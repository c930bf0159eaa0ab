package forward

import (
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers in OpenTelemetry's logs.proto, common.proto and resource.proto. Their
// generated types would link in the protobuf runtime, which takes memory even at rest.
const (
	requestResourceLogs protowire.Number = 1 // ExportLogsServiceRequest

	responsePartialSuccess protowire.Number = 1 // ExportLogsServiceResponse
	partialRejected        protowire.Number = 1
	partialMessage         protowire.Number = 2

	resourceLogsResource  protowire.Number = 1
	resourceLogsScopeLogs protowire.Number = 2
	resourceAttributes    protowire.Number = 1

	scopeLogsScope   protowire.Number = 1
	scopeLogsRecords protowire.Number = 2
	scopeName        protowire.Number = 1

	recordTime         protowire.Number = 1
	recordSeverity     protowire.Number = 2
	recordSeverityText protowire.Number = 3
	recordBody         protowire.Number = 5
	recordAttributes   protowire.Number = 6
	recordObservedTime protowire.Number = 11

	attributeKey   protowire.Number = 1 // KeyValue
	attributeValue protowire.Number = 2

	valueString protowire.Number = 1 // AnyValue
	valueBool   protowire.Number = 2
	valueInt    protowire.Number = 3
)

const severityWarn = 13

// A message is the encoded fields of a protobuf message. Its methods add one, as append does.
type message []byte

func (m message) nested(field protowire.Number, inner message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), inner)
}

// text mends its string, as one byte that is not UTF-8 makes a whole request invalid.
func (m message) text(field protowire.Number, s string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), strings.ToValidUTF8(s, "\uFFFD"))
}

func (m message) number(field protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

// time leaves out the zero time, which OTLP then takes as unknown.
func (m message) time(field protowire.Number, t time.Time) message {
	if t.Unix() < 0 {
		return m
	}
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), uint64(t.UnixNano()))
}

func (m message) attribute(field protowire.Number, key string, value message) message {
	return m.nested(field, message{}.text(attributeKey, key).nested(attributeValue, value))
}

// attributes leaves out what is empty.
func (m message) attributes(field protowire.Number, values map[string]string) message {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if values[key] != "" {
			m = m.attribute(field, key, stringValue(values[key]))
		}
	}
	return m
}

func stringValue(s string) message { return message{}.text(valueString, s) }
func intValue(n int64) message     { return message{}.number(valueInt, n) }
func trueValue() message           { return message{}.number(valueBool, 1) }

// encodeRequest returns an ExportLogsServiceRequest.
func encodeRequest(resource map[string]string, batch []record) []byte {
	scope := message{}.nested(scopeLogsScope, message{}.text(scopeName, "pitcrew"))
	for _, r := range batch {
		scope = scope.nested(scopeLogsRecords, r.log)
	}
	return message{}.nested(requestResourceLogs, message{}.
		nested(resourceLogsResource, message{}.attributes(resourceAttributes, resource)).
		nested(resourceLogsScopeLogs, scope))
}

// A partialSuccess is what a destination says of a batch that it has taken. With no record rejected, a message is a warning.
type partialSuccess struct {
	rejected int64
	message  string
}

// decodePartialSuccess reads an ExportLogsServiceResponse.
func decodePartialSuccess(answer []byte) partialSuccess {
	partial, _ := protowire.ConsumeBytes(firstField(answer, responsePartialSuccess, protowire.BytesType))
	rejected, _ := protowire.ConsumeVarint(firstField(partial, partialRejected, protowire.VarintType))
	text, _ := protowire.ConsumeString(firstField(partial, partialMessage, protowire.BytesType))
	return partialSuccess{int64(rejected), text}
}

// firstField returns the encoded value of a message's field, or nil.
func firstField(encoded []byte, field protowire.Number, want protowire.Type) []byte {
	for {
		number, kind, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return nil
		}
		if number == field && kind == want {
			return encoded[protowire.SizeTag(number):size]
		}
		encoded = encoded[size:]
	}
}
