// Command cerebrum-fleet spreads a run over many machines with Temporal.
package main

import (
	"os"

	"cerebrum/internal/cli"
	"cerebrum/internal/fleet"
)

func main() {
	// It must tell the server that it stops, however long that takes.
	os.Exit(cli.FleetMain(cli.Interruptible(0), os.Args[1:], os.Stdout, os.Stderr, &fleet.Settings{}))
}
