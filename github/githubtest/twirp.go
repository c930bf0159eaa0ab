package githubtest

import (
	"encoding/json"
	"mime"
	"net/http"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

const protobufType = "application/protobuf"

// twirpError is an error as the results service words it. It is JSON whatever the request was.
func twirpError(status int, code, message string) reply {
	return jsonReply(status, object{"code": code, "msg": message})
}

func malformed(err error) reply {
	return twirpError(http.StatusBadRequest, "malformed", "the request cannot be decoded: "+err.Error())
}

func invalidArgument(message string) reply {
	return twirpError(http.StatusBadRequest, "invalid_argument", message)
}

func badRoute(message string) reply { return twirpError(http.StatusNotFound, "bad_route", message) }

func (r *request) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // a bad one is none
	return mediaType
}

// withJSON decodes the request of a Twirp method, in its JSON form.
func withJSON[T any](h func(*Server, *request, T) reply) handler {
	return func(s *Server, r *request) reply {
		if r.mediaType() != "application/json" {
			return badRoute("unexpected Content-Type: " + strconv.Quote(r.Header.Get("Content-Type")))
		}
		var message T
		if err := json.Unmarshal(r.body, &message); err != nil {
			return malformed(err)
		}
		return h(s, r, message)
	}
}

// A protoInt is an int64 in protobuf's JSON. JavaScript sends it as a string, and Go as a number.
type protoInt int64

func (n *protoInt) UnmarshalJSON(text []byte) error {
	var number json.Number
	if err := json.Unmarshal(text, &number); err != nil || number == "" {
		return err
	}
	value, err := number.Int64()
	*n = protoInt(value)
	return err
}

func (n protoInt) MarshalJSON() ([]byte, error) {
	return strconv.AppendQuote(nil, strconv.FormatInt(int64(n), 10)), nil
}

// A protoMessage holds the strings and integers of a protobuf message, by field number.
type protoMessage struct {
	strings  map[protowire.Number][]string
	integers map[protowire.Number]uint64
}

func decodeProto(data []byte) (protoMessage, error) {
	m := protoMessage{strings: map[protowire.Number][]string{}, integers: map[protowire.Number]uint64{}}
	for len(data) > 0 {
		field, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return protoMessage{}, protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		switch value := data[tagSize:size]; kind {
		case protowire.BytesType:
			text, _ := protowire.ConsumeString(value)
			m.strings[field] = append(m.strings[field], text)
		case protowire.VarintType:
			m.integers[field], _ = protowire.ConsumeVarint(value)
		}
		data = data[size:]
	}
	return m, nil
}

// text returns a string field. Of several values, the last counts.
func (m protoMessage) text(field protowire.Number) string {
	values := m.strings[field]
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// appendString leaves out a zero value, as protobuf does. So does appendInteger.
func appendString(data []byte, field protowire.Number, value string) []byte {
	if value == "" {
		return data
	}
	data = protowire.AppendTag(data, field, protowire.BytesType)
	return protowire.AppendString(data, value)
}

func appendInteger(data []byte, field protowire.Number, value uint64) []byte {
	if value == 0 {
		return data
	}
	data = protowire.AppendTag(data, field, protowire.VarintType)
	return protowire.AppendVarint(data, value)
}
