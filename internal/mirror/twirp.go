package mirror

import (
	"encoding/json"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// signedURLField is the number of the URL in the answers to both a lookup and a reservation.
const signedURLField = 2

// signedURLNames are its names in JSON, in both of protobuf's spellings.
var signedURLNames = []string{"signed_download_url", "signedDownloadUrl", "signed_upload_url", "signedUploadUrl"}

// replaceSignedURL returns an answer of the cache service with another URL in it.
// An answer that has none, or cannot be read, comes back as it is.
func replaceSignedURL(contentType string, answer []byte, replace func(signed string) string) []byte {
	if strings.HasPrefix(contentType, "application/protobuf") {
		return replaceInProtobuf(answer, replace)
	}
	return replaceInJSON(answer, replace)
}

func replaceInJSON(answer []byte, replace func(string) string) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(answer, &fields) != nil {
		return answer
	}
	for _, name := range signedURLNames {
		var signed string
		if json.Unmarshal(fields[name], &signed) != nil || signed == "" {
			continue
		}
		// Neither can fail: one is a string, and the other was just read.
		fields[name], _ = json.Marshal(replace(signed))
		changed, _ := json.Marshal(fields)
		return changed
	}
	return answer
}

func replaceInProtobuf(answer []byte, replace func(string) string) []byte {
	for start := 0; start < len(answer); {
		number, kind, length := protowire.ConsumeField(answer[start:])
		if length < 0 {
			break
		}
		end := start + length
		if number == signedURLField && kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(answer[start:])
			value := start + tagLength
			if signed, _ := protowire.ConsumeString(answer[value:]); signed != "" {
				return slices.Concat(answer[:value], protowire.AppendString(nil, replace(signed)), answer[end:])
			}
		}
		start = end
	}
	return answer
}
