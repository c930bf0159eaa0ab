package profile_test

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// A profile keeps two hot workers in office hours, and none otherwise.
func Example() {
	linux := profile.Scheduled(profile.Spec{Name: "linux"}, profile.Capacity{Max: 8}, profile.Schedule{
		Location: time.UTC,
		Windows:  []profile.Window{{Name: "office", From: 8 * time.Hour, To: 19 * time.Hour, Hot: new(2)}},
	})
	for _, hour := range []int{7, 12} {
		capacity := linux.Capacity(time.Date(2030, time.March, 4, hour, 0, 0, 0, time.UTC))
		fmt.Printf("at %d:00, %d hot until %s\n", hour, capacity.Hot, capacity.Until.Format("15:04"))
	}
	// Output:
	// at 7:00, 0 hot until 08:00
	// at 12:00, 2 hot until 19:00
}

func ExampleSecret() {
	token := profile.NewSecret("made-up")
	fmt.Println(token, token.Reveal())
	// Output: [secret] made-up
}
