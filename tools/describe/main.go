// Describe writes what a package carries beside its programs: man pages,
// completions, a bill of materials and the licences of what is linked in.
//
//	go run ./tools/describe VERSION PREFIX
//
// It reads the programs in PREFIX/bin, and writes below PREFIX/share.
package main

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	broker "github.com/airlock/airlock/internal/broker/command"
	"github.com/airlock/airlock/internal/front/cli"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: describe VERSION PREFIX")
		os.Exit(2)
	}
	if err := describe(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "describe:", err)
		os.Exit(1)
	}
}

func describe(version, prefix string) error {
	share := filepath.Join(prefix, "share")
	var programs []program
	for _, root := range []*cobra.Command{cli.Commands(), broker.Commands()} {
		if err := errors.Join(writeManual(root, version, share), writeCompletions(root, share)); err != nil {
			return err
		}
		path := filepath.Join(prefix, "bin", root.Name())
		build, err := buildinfo.ReadFile(path)
		if err != nil {
			return err
		}
		programs = append(programs, program{path, build})
	}
	docs := filepath.Join(share, "doc", "airlock")
	return errors.Join(
		writeSBOM(filepath.Join(docs, "sbom.cdx.json"), version, programs),
		writeLicences(filepath.Join(docs, "third-party-licences"), programs))
}

// A program is a built file, and what the linker recorded in it.
type program struct {
	path  string
	build *buildinfo.BuildInfo
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
