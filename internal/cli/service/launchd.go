package service

import (
	"fmt"
	"html"
	"path/filepath"
	"strings"
)

const job = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Made by pitcrew service launchd. Save it as ~/Library/LaunchAgents/local.pitcrew.plist. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>local.pitcrew</string>
  <!-- Stopping leaves the workers running, and the next start adopts them. -->
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>AbandonProcessGroup</key><true/>
  <key>ExitTimeOut</key><integer>%d</integer>
  <!-- As in the user's shell, so that both find the same state directory, engine and Tart. -->
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <!-- Otherwise launchd throttles the job, and its VMs with it. -->
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardOutPath</key><string>%[4]s</string>
  <key>StandardErrorPath</key><string>%[4]s</string>
</dict>
</plist>
`

// Launchd returns an agent's property list. A daemon would lack the login keychain, without which no VM starts.
func (m Manager) Launchd() (string, error) {
	var args, env strings.Builder
	for _, arg := range m.argv() {
		fmt.Fprintf(&args, "    <string>%s</string>\n", html.EscapeString(arg))
	}
	for _, pair := range m.Env {
		name, value, _ := strings.Cut(html.EscapeString(pair), "=")
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", name, value)
	}
	log := filepath.Join(m.Home, "Library", "Logs", "pitcrew.log")
	return fmt.Sprintf(job, args.String(), stopSeconds, env.String(), html.EscapeString(log)), m.check()
}
