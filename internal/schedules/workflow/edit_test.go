package workflow_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

const (
	head  = "on:\n  schedule:\n"
	two   = nightly + "    - cron: '8 4 * * MON'\n"
	aJob  = "jobs:\n  a:\n"
	aStep = aJob + "    steps:\n      - run: |\n          "
)

var (
	newCron     = workflow.Change{Cron: "9 5 * * *"}
	firstCron   = workflow.Change{Entry: 1, Cron: "9 5 * * *"}
	setZone     = workflow.Change{Timezone: "Asia/Tokyo"}
	removeZone  = workflow.Change{RemoveTimezone: true}
	add         = workflow.Change{Add: true, Cron: "9 5 * * *", Timezone: "UTC"}
	removeFirst = workflow.Change{Entry: 1, Remove: true}
	removeLast  = workflow.Change{Entry: 2, Remove: true}
)

func meta(key, value string) workflow.Change {
	return workflow.Change{Metadata: map[string]string{key: value}}
}

// An edit's text has «before→after» wherever it changes.
var (
	difference = regexp.MustCompile(`(?s)«(.*?)→(.*?)»`)
	edits      = []struct {
		change workflow.Change
		text   string
	}{
		{newCron, head + "    - cron: '«7 3→9 5» * * *'   # 7 3 * * *\n"},
		{newCron, head + "  - cron: \"« 7\\x203→9 5» * * *\"\n"},
		{newCron, head + "  - cron: «7 3\n      *→9 5 *» * * # note\n"},
		{newCron, head + "  - cron: >- # 7\n      «7 3→9 5» * * *\nname: a\n"},
		{newCron, head + "  - cron: |\n      «7 3→9 5» * * *\nname: a\n"},
		{newCron, head + "  - cron: &unused !!str «7 3→9 5» * * *\n"},
		{newCron, head + "  - cron:«→ '9 5 * * *'»\n"},
		{newCron, head + "  - cron: '«@daily→9 5 * * *»'\n"},
		{newCron, "env: {A: &a 7 3 * * *}\n" + head + "  - cron: «*a→'9 5 * * *'»\n"},
		{newCron, "{name: é😀, on: {schedule: [cron: '«7 3→9 5» * * *']}}\n"},
		{workflow.Change{Cron: "*/9  5 * * *"}, head + "  - cron: «7 3 * * *→'*/9 5 * * *'»\n"},
		{workflow.Change{Cron: "1,2 5 * * *"}, "on: {schedule: [cron: «7 3 * * *→'1,2 5 * * *'»]}\n"},
		{workflow.Change{Entry: 2, Cron: "9 5 * * *", Timezone: "UTC"}, nightly + "    - cron: '«8 4→9 5» * * *'«→\n      timezone: Etc/UTC»\n"},

		{firstCron, head + "  - cron: «7 3→9 5» * * *\n  - cron: 8 4 * * *\n" + aJob +
			"    # github.event.schedule == '7 3 * * *'\n    if: github.event.schedule == '«7 3→9 5» * * *' || '8 4 * * *' == github.event.schedule\n"},
		{newCron, head + "  - cron: «7 3 * * MON→9 5 * * *»\n" + aJob + "    if: '!github.event.schedule || ''«7 3 * * mon→9 5 * * *»'' != github.event[''schedule'']'\n"},
		{newCron, head + "  - cron: «7 3→9 5» * * *\n" + aStep + "[ \"${{ github.event.schedule }}\" = \"«7 3→9 5» * * *\" ]\n"},
		{newCron, head + "  - cron: «7 3→9 5» * * *\nconcurrency: ${{ github.event.schedule }}\n" + aStep + "echo ${{ github.event.schedule }}\n"},
		{newCron, head + "  - cron: «7 3→9 5» * * *\n" + aJob + "    if: github.event.schedule != '' && github.ref == 'main'\n"},
		{workflow.Change{Cron: "9 5 * * *", KeepComparisons: true}, head + "  - cron: «7 3→9 5» * * *\n" + aJob +
			"    if: github.event.schedule == '7 3 * * *' || startsWith(github.event.schedule, '7')\n"},
		{workflow.Change{Entry: 2, Remove: true, KeepComparisons: true}, nightly + "«    - cron: 8 4 * * *\n→»" + aJob + "    if: github.event.schedule == '8 4 * * *'\n"},

		{setZone, head + "  -   cron: 7 3 * * * # note«→\n      timezone: Asia/Tokyo»\n"},
		{setZone, nightly + "      timezone: \"«UTC→Asia/Tokyo»\" # note\n"},
		{setZone, "on:\n  schedule: [«→{»cron: '7 3 * * *'«→, timezone: Asia/Tokyo}»]\n"},
		{setZone, head + "  - { cron: 7 3 * * *«→, timezone: Asia/Tokyo» }\n"},
		{removeZone, nightly + "«      timezone: UTC # note\n→»"},
		{removeZone, head + "  - «timezone: UTC\n    →»cron: 7 3 * * *\n"},
		{removeZone, head + "  - {cron: 7 3 * * *«, timezone: UTC→»}\n"},
		{removeZone, head + "  - {«timezone: UTC, →»cron: 7 3 * * *}\n"},

		{add, nightly + "«→    - cron: '9 5 * * *'\n      timezone: Etc/UTC\n»"},
		{add, "on:\n  schedule: &s\n  - {cron: \"7 3 * * *\"\n    } # note\n«→  - cron: \"9 5 * * *\"\n    timezone: Etc/UTC\n»  push:\n"},
		{add, "on:\n  schedule: [cron: 7 3 * * *«→, {cron: '9 5 * * *', timezone: Etc/UTC}»]\n"},
		{removeFirst, head + "«  -\n    cron: 7 3 * * *\n    timezone: UTC # note\n→»  # weekly\n  - cron: 8 4 * * *\n"},
		{removeLast, nightly + "«    - cron: 8 4 * * *\n→»"},
		{removeFirst, "on:\n  schedule: [«{cron: 7 3 * * *}, →»cron: 8 4 * * *]\n"},
		{removeLast, "on:\n  schedule: [\n    {cron: 7 3 * * *},\n«    {cron: 8 4 * * *}\n→»  ]\n"},

		{meta("owner", "@lin"), "«→# owner: lin\n»---\n" + nightly},
		{meta("owner", "lin"), "#Owner:  @«mona→lin» (on call)\n«# owner: other\n→»" + nightly},
		{meta("owner", "lin"), "# owner:«→ lin»\n" + nightly},
		{meta("owner", "lin"), "«→# owner: lin\n»" + nightly + aStep + "# owner: script\n"},
		{meta("expires", "1 May 2027"), "# Tidies up.\n# owner: mona\n«→# expires: 2027-05-01\n»\n" + nightly},
		{meta("expires", "2027-05-01"), "# expires: May 1, 2027\n" + nightly},
		{meta("expires", "never"), "# expires: «soon→never»\n" + nightly},
		{meta("tags", ""), "«# tags: a\n→»" + nightly},
		{meta("tags", ""), head + "  - cron: 7 3 * * *«  # tags: a→»\n"},
	}
)

func TestEditChangesOnlyWhatItMust(t *testing.T) {
	for _, c := range edits {
		for name, save := range savings {
			before, want := save(difference.ReplaceAllString(c.text, "$1")), save(difference.ReplaceAllString(c.text, "$2"))
			got, err := workflow.Edit([]byte(before), c.change)
			require.NoError(t, err, "%s: %s", name, c.text)
			assert.Equal(t, want, string(got), name)
			if !c.change.Remove {
				again, err := workflow.Edit(got, c.change)
				require.NoError(t, err)
				assert.Equal(t, string(got), string(again), "made twice")
			}
		}
	}
}

var refusedEdits = []struct {
	change     workflow.Change
	text, want string
}{
	{newCron, two, `1 is "7 3 * * *", 2 is "8 4 * * MON"`},
	{removeLast, nightly, "choose one"},
	{removeFirst, nightly, "the only entry"},
	{newCron, "on: push\n", "no schedule"},
	{workflow.Change{Cron: "9 5 * * *'\nx: y"}, nightly, "needs 5 fields"},
	{workflow.Change{Timezone: "UTC\nx: y"}, nightly, "IANA"},
	{workflow.Change{Remove: true, Cron: "9 5 * * *"}, two, "both removed and changed"},
	{meta("owner", "a\njobs: {}"), nightly, "one line"},
	{workflow.Change{Entry: 2, Metadata: map[string]string{"owner": "lin"}}, two, "applies to the whole file"},
	{meta("colour", "red"), nightly, "not a metadata key"},
	{newCron, head + "  - cron: &c 7 3 * * *\nenv: {A: *c}\n", "line 3: this cannot be changed without changing something else"},
	{workflow.Change{Entry: 1, Timezone: "UTC"}, head + "  - &e {cron: 7 3 * * *}\n  - *e\n", "cannot be changed without changing something else"},
	{removeLast, nightly + "    - cron: 8 4 * * * # owner: mona\n", "metadata on the same line"},
	{removeFirst, two + aJob + "    if: github.event.schedule == '7 3 * * *'\n", "line 7: github.event.schedule is compared"},
	{firstCron, two + "    - cron: 7 3 * * *\n" + aJob + "    if: github.event.schedule == '7 3 * * *'\n", "two entries"},
	{workflow.Change{Entry: 1, Cron: "8 4 * * MON"}, two + aJob + "    if: github.event.schedule == '7 3 * * *'\n", "tell them apart"},
	{newCron, nightly + aJob + "    if: startsWith(github.event.schedule, '7 3')\n", "line 6: github.event.schedule is used"},
	{newCron, nightly + aJob + "    if: contains(github.event.schedule, '7 3') || github.event.schedule == ''\n", "switch a job off"},
	{newCron, nightly + aJob + "    if: github.event.schedule == env.NIGHTLY\n", "switch a job off"},
	{newCron, nightly + "env:\n  FIRED: ${{ github.event.schedule }}\n", "switch a job off"},
	{newCron, nightly + aStep + "echo c=${{ github.event.schedule }} >> $GITHUB_OUTPUT\n", "switch a job off"},
	{newCron, nightly + aStep + "jq -r .schedule $GITHUB_EVENT_PATH | grep -F '7 3 * * *'\n", "switch a job off"},
	{newCron, nightly + aJob + "    steps:\n      - with: {script: 'pick(context.payload.schedule)'}\n", "switch a job off"},
	{newCron, nightly + aJob + "    steps:\n      - with: {name: '${{ github.event.schedule }}'}\n", "switch a job off"},
}

func TestRefusedEditSaysWhy(t *testing.T) {
	for _, c := range refusedEdits {
		_, err := workflow.Edit([]byte(c.text), c.change)
		assert.ErrorContains(t, err, c.want, c.text)
	}
}

func FuzzEdit(f *testing.F) {
	changes := []workflow.Change{
		newCron, firstCron, setZone, removeZone, add, removeFirst, removeLast,
		meta("owner", "lin"), meta("tags", ""), meta("expires", "never"),
	}
	for i, c := range edits {
		f.Add(difference.ReplaceAllString(c.text, "$1"), uint8(i))
	}
	for i, c := range refusedEdits {
		f.Add(c.text, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, pick uint8) {
		change := changes[int(pick)%len(changes)]
		edited, err := workflow.Edit([]byte(text), change)
		if err != nil {
			return
		}
		before, after := parse(t, text), parse(t, string(edited))
		require.Equal(t, before.Dispatch, after.Dispatch)
		require.Len(t, after.Jobs, len(before.Jobs))
		require.Len(t, after.Comparisons, len(before.Comparisons))
		require.Equal(t, strings.HasPrefix(text, "\ufeff"), strings.HasPrefix(string(edited), "\ufeff"))
		require.Contains(t, string(edited), change.Cron)
		for key, value := range change.Metadata {
			require.Equal(t, value, after.Metadata.Text(key))
		}
		if !change.Remove {
			again, err := workflow.Edit(edited, change)
			require.NoError(t, err)
			require.Equal(t, string(edited), string(again))
		}
	})
}
