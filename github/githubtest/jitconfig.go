package githubtest

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
)

// jitFiles is a JIT config. encoding/json gives each file its own base64.
type jitFiles struct {
	Runner      []byte `json:".runner"`
	Credentials []byte `json:".credentials"`
	Key         []byte `json:".credentials_rsaparams"`
}

// An identity is what a runner needs of its JIT config, and presents to the server.
type identity struct {
	AgentID   int64  `json:"AgentId,string"`
	ServerURL string `json:"ServerUrl"`
	Key       string `json:"d"`
}

func encodeJITConfig(rn *runner, serverURL, workFolder string) string {
	disableUpdate := "True"
	if rn.set.selfUpdate {
		disableUpdate = "False"
	}
	return base64.StdEncoding.EncodeToString(encode(jitFiles{
		Runner: encode(object{
			"AgentId": strconv.FormatInt(rn.id, 10), "AgentName": rn.name, "PoolId": strconv.FormatInt(rn.set.group.id, 10),
			"ServerUrl": serverURL, "WorkFolder": workFolder, "Ephemeral": "True", "DisableUpdate": disableUpdate,
		}),
		Credentials: encode(object{"scheme": "OAuth", "data": object{"clientId": uuid(rn.id), "authorizationUrl": serverURL}}),
		// The filler brings the config to a real one's 4 KiB.
		Key: encode(object{"d": rn.key, "exponent": "AQAB", "modulus": strings.Repeat("A", 1900)}),
	}))
}

func decodeJITConfig(config string) (identity, bool) {
	var files jitFiles
	var id identity
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(config))
	ok := err == nil && json.Unmarshal(raw, &files) == nil &&
		json.Unmarshal(files.Runner, &id) == nil && json.Unmarshal(files.Key, &id) == nil
	return id, ok
}
