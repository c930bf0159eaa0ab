package githubtest

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

func encodeJITConfig(rn *runner, serverURL, workFolder string) string {
	disableUpdate := "True"
	if rn.set.selfUpdate {
		disableUpdate = "False"
	}
	return base64.StdEncoding.EncodeToString(encode(fakerunner.JITFiles{
		Runner: encode(object{
			"AgentId": strconv.FormatInt(rn.id, 10), "AgentName": rn.name, "PoolId": strconv.FormatInt(rn.set.group.id, 10),
			"ServerUrl": serverURL, "WorkFolder": workFolder, "Ephemeral": "True", "DisableUpdate": disableUpdate,
		}),
		Credentials: encode(object{"scheme": "OAuth", "data": object{"clientId": uuid(rn.id), "authorizationUrl": serverURL}}),
		// The filler brings the config to a real one's 4 KiB.
		Key: encode(object{"d": rn.key, "exponent": "AQAB", "modulus": strings.Repeat("A", 1900)}),
	}))
}
