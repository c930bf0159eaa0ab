// Daemon serves a pitcrew.yml as "pitcrew run" does, with an observer of its own. The console and the
// metrics are under /ci on the program's own server. The pitcrew command works against it.
//
//	GITHUB_TOKEN=… go run ./examples/daemon -config pitcrew.yml
//	pitcrew console --config pitcrew.yml
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/cmd/daemon"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// announcer prints the result of each job.
type announcer struct{}

func (announcer) Observe(e lifecycle.Event) {
	if e.Kind == lifecycle.JobCompleted {
		fmt.Printf("job %q: %s\n", e.Job.Name, e.Job.Result)
	}
}

func main() {
	config := flag.String("config", "pitcrew.yml", "the config file")
	address := flag.String("listen", "127.0.0.1:8080", "where to serve HTTP")
	flag.Parse()
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", *address)
	if err != nil {
		log.Fatal(err)
	}

	ci := &daemon.Daemon{
		ConfigFile:    *config,
		Observers:     []lifecycle.Observer{announcer{}},
		URL:           "http://" + listener.Addr().String() + "/ci",
		HandleSignals: true,
	}
	mux := http.NewServeMux()
	mux.Handle("/ci/", ci)
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "The program's own page") })
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { log.Print(server.Serve(listener)) }()

	if err := ci.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
