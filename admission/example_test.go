package admission_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

// A reservation keeps room for a lint job under a flood of builds.
func ExampleInMemory() {
	ctx := context.Background()
	member, err := admission.InMemory().Join(ctx, admission.JoinRequest{Owner: "example"})
	if err != nil {
		log.Fatal(err)
	}
	defer member.Close()

	decision, err := member.Sync(ctx, admission.State{
		Budget: profile.Quantities{profile.CPUs: 14},
		Policies: []admission.Policy{
			{Profile: "lint", Cost: profile.Quantities{profile.CPUs: 1}, Max: 4, Reserved: 2},
			{Profile: "build", Cost: profile.Quantities{profile.CPUs: 4}, Max: 6},
		},
		Pools: []admission.Pool{{Profile: "lint", Jobs: 1}, {Profile: "build", Jobs: 20}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	lint, build := decision.Grants[0], decision.Grants[1]
	fmt.Println("lint starts", lint.Start, "with", lint.Guarantee)
	fmt.Println("build starts", build.Start, "with", build.Guarantee)
	fmt.Println(build.Withheld.Describe(decision.Budget))
	// Output:
	// lint starts 1 with start_at_once
	// build starts 3 with fair_share
	// next in line, needs 4 more cpus (build holds 12 of 14)
}
