// Unruly is a fixture: Airlock, with a machine's init that misbehaves on request.
package main

import (
	"os"

	"github.com/airlock/airlock/internal/front/cli"
	_ "github.com/airlock/airlock/test/vm/testdata/unruly/trouble"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
