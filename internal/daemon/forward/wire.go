package forward

import (
	"maps"
	"slices"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// encodeRequest returns an ExportLogsServiceRequest. LogsData has the same encoding, and its package needs no gRPC.
func encodeRequest(resource map[string]string, batch []record) ([]byte, error) {
	scope := &logspb.ScopeLogs{Scope: &commonpb.InstrumentationScope{Name: "pitcrew"}}
	for _, r := range batch {
		scope.LogRecords = append(scope.LogRecords, r.log)
	}
	return proto.Marshal(&logspb.LogsData{ResourceLogs: []*logspb.ResourceLogs{{
		Resource:  &resourcepb.Resource{Attributes: stringAttributes(resource)},
		ScopeLogs: []*logspb.ScopeLogs{scope},
	}}})
}

// stringAttributes leaves out what is empty.
func stringAttributes(values map[string]string) (attributes []*commonpb.KeyValue) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if values[key] != "" {
			attributes = append(attributes, &commonpb.KeyValue{Key: validUTF8(key), Value: stringValue(values[key])})
		}
	}
	return attributes
}

func intAttribute(key string, n int64) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: n}}}
}

func trueAttribute(key string) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_BoolValue{BoolValue: true}}}
}

func stringValue(s string) *commonpb.AnyValue {
	return &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: validUTF8(s)}}
}

// validUTF8 replaces the bytes that are not UTF-8, since one of them makes a whole request invalid.
func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// unixNano returns 0 for the zero time, which OTLP takes as unknown.
func unixNano(t time.Time) uint64 {
	if t.Unix() < 0 {
		return 0
	}
	return uint64(t.UnixNano())
}

// The fields of an ExportLogsServiceResponse. Its generated type is in a package that links gRPC and its gateway.
const (
	responsePartialSuccess protowire.Number = 1
	partialRejected        protowire.Number = 1
	partialMessage         protowire.Number = 2
)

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
