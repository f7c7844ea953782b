// Command cerebrum plants small bugs in a project, one at a time, and shows which ones its tests
// miss.
package main

import (
	"os"

	"cerebrum/internal/cli"
)

func main() {
	os.Exit(cli.Main(cli.Interruptible(cli.Patience), os.Args[1:], os.Stdout, os.Stderr))
}
