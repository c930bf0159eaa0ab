package workflow

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"
)

// watchPrivilege looks at every container that a new engine creates. The function that it returns
// ends the watch, counts the containers that ran, and fails if one was privileged or could not be seen.
func watchPrivilege(ctx context.Context, engine *client.Client) func() (ran int, err error) {
	w := &privilegeWatch{engine: engine, lastEvent: rand.Text(), seen: map[string]bool{}}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.follow(ctx)
	}()
	return func() (int, error) {
		defer cancel()
		_, err := engine.VolumeCreate(ctx, volume.CreateOptions{Name: w.lastEvent})
		if err != nil {
			cancel()
		}
		<-done
		return w.ran, errors.Join(append(w.faults, err)...)
	}
}

type privilegeWatch struct {
	engine *client.Client
	// lastEvent names a volume. Events come in order, so its creation shows that no earlier one is still on its way.
	lastEvent string
	seen      map[string]bool
	ran       int
	faults    []error
}

func (w *privilegeWatch) follow(ctx context.Context) {
	wanted := filters.NewArgs(filters.Arg("event", "create"), filters.Arg("event", "start"))
	messages, broken := w.engine.Events(ctx, events.ListOptions{Since: "1", Filters: wanted})
	for {
		select {
		case message := <-messages:
			if message.Actor.ID == w.lastEvent {
				return
			}
			if message.Type == events.ContainerEventType {
				w.note(ctx, message)
			}
		case err := <-broken:
			w.faults = append(w.faults, fmt.Errorf("watch the engine's containers: %w", err))
			return
		}
	}
}

func (w *privilegeWatch) note(ctx context.Context, message events.Message) {
	name := message.Actor.Attributes["name"]
	if message.Action == events.ActionStart {
		w.ran++
		if !w.seen[message.Actor.ID] {
			w.faults = append(w.faults, fmt.Errorf("container %s ran, and was gone before it could be inspected", name))
		}
		return
	}
	container, err := w.engine.ContainerInspect(ctx, message.Actor.ID)
	if cerrdefs.IsNotFound(err) {
		return // a build removes some of its containers at once, and never starts them
	}
	if err != nil {
		w.faults = append(w.faults, fmt.Errorf("inspect container %s: %w", name, err))
		return
	}
	w.seen[message.Actor.ID] = true
	if container.HostConfig.Privileged {
		w.faults = append(w.faults, fmt.Errorf("container %s was privileged", name))
	}
}
