// Airlock contains AI agents, records what they do, and signs what it lets out.
package main

import (
	"os"

	_ "github.com/airlock/airlock/internal/base/prefault" // shortens every start
	"github.com/airlock/airlock/internal/front/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
