// Package daemon is "pitcrew run" as a library. A [Daemon] loads a pitcrew.yml and serves it, with reloads, history,
// the mirror, the console, metrics, alerts and forwarding. Commands such as "pitcrew status" and "pitcrew reload" work against it.
//
//	d := daemon.Daemon{ConfigFile: "/etc/pitcrew.yml", HandleSignals: true}
//	err := d.Run(ctx)
//
// Its other fields add a program's own parts: observers, backends, pools and a wrapper for the admitter.
// It is also an [net/http.Handler], so the console and the metrics can be served under a prefix of the program's own mux.
//
// The other commands are not part of the library. Those that read the file themselves, such as "pitcrew doctor",
// do not know a program's own pools and backends.
//
// A program that needs no config file can use [github.com/pitcrew/pitcrew.Manager] alone, which links much less.
package daemon
