package cli

import (
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/cli/caches"
	"github.com/pitcrew/pitcrew/internal/text/inert"
)

func cachesTable(all []docker.KeptCache) string {
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "PROFILE\tSCOPE\tNAME\tCOPIES\tIN USE\tSIZE")
	for _, c := range all {
		size := unknown
		if c.Size != nil {
			size = formatBytes(*c.Size)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n", textOrUnknown(c.Profile), textOrUnknown(shortURL(c.Scope)), textOrUnknown(c.Name), c.Copies, c.InUse, size)
	}
	_ = table.Flush() // it writes to memory
	return out.String()
}

func clearedText(removed, inUse []docker.KeptCache) string {
	text := "Nothing was removed.\n"
	if len(removed) > 0 {
		text = "Removed:\n" + cachesTable(removed)
	}
	if len(inUse) > 0 {
		text += "\nNot removed, because workers are using them:\n" + cachesTable(inUse) +
			"\nHot and stopped workers use copies too. To remove them all, run `pitcrew drain --wait`, clear again, and then run `pitcrew resume`.\n"
	}
	return text
}

func noCachesText(stateDir string, f caches.Filter) string {
	if f != (caches.Filter{}) {
		return "No kept folder matches: `pitcrew caches` lists them all.\n"
	}
	return fmt.Sprintf("The installation in %s keeps no folders. They come from a profile's `caches` or `docker.sidecar.cache`, once a worker has started.\n", inert.Flat(stateDir))
}
