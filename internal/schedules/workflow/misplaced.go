package workflow

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
)

// holdsData reports whether the keys under a key are the author's own names, of which cron can be one.
func holdsData(key string) bool {
	return slices.Contains([]string{"env", "with", "inputs", "outputs", "secrets", "services", "matrix"}, key)
}

// findMisplaced reports each cron that is meant as a trigger, but is outside on.schedule.
func (f *File) findMisplaced(root *yaml.Node) {
	schedule := get(root, "on", "schedule")
	inSchedule := map[*yaml.Node]bool{schedule: true, follow(schedule): true}
	for _, entry := range items(schedule) {
		inSchedule[follow(entry)] = true
	}
	var visit func(n *yaml.Node, path []string, isItem bool)
	visit = func(n *yaml.Node, path []string, isItem bool) {
		if inSchedule[n] || n.Kind == yaml.AliasNode {
			return
		}
		if isTrigger(n, path, isItem) {
			f.Problems = append(f.Problems, Problem{Line: n.Line, Key: KeyMisplaced, HidesSchedule: true, Message: fmt.Sprintf(
				`the cron is at %.120q, so it never fires: GitHub reads only a list of "- cron:" under schedule, directly under on`, strings.Join(path, "."))})
			return
		}
		for _, item := range items(n) {
			visit(item, path, true)
		}
		for key, value := range pairs(n) {
			if key.Value != "matrix" {
				visit(value, append(path, fmt.Sprintf("%.40s", key.Value)), false)
			}
		}
	}
	visit(root, nil, false)
}

// isTrigger reports whether a node has the form of a schedule's entry, or of its cron. The path has the keys above it.
func isTrigger(n *yaml.Node, path []string, isItem bool) bool {
	if isItem && text(get(n, "cron")) != "" {
		return true
	}
	if text(n) == "" || slices.ContainsFunc(path, holdsData) {
		return false
	}
	key := strings.ToLower(path[len(path)-1])
	if key == "cron" {
		return true
	}
	isTriggerKey := path[0] == "on" || strings.HasPrefix(key, "cron") || strings.HasPrefix(key, "schedul")
	if !isTriggerKey {
		return false
	}
	_, err := cron.Parse(n.Value)
	return err == nil
}
