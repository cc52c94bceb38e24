package kit

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

func TestASetupThatWaitsCanBeStopped(t *testing.T) {
	dir := t.TempDir()
	other, err := lockDir(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, _, err = Setup(ctx, dir, Options{From: []string{dir}, Progress: func(string) { interrupt() }})
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "hint") {
		t.Errorf("got %v", err)
	}
}

func TestSetupClearsWhatAKilledOneLeft(t *testing.T) {
	dir := t.TempDir()
	if _, _, err := Setup(t.Context(), dir, Options{From: []string{installed(t, "6.8.0-1")}}); err != nil {
		t.Fatal(err)
	}
	write(t, dir+"/download-1/linux.deb", []byte("half"))
	_, made, err := Setup(t.Context(), dir, Options{})
	if left, _ := os.ReadDir(dir); err != nil || made || len(left) != 3 {
		t.Errorf("the folder holds %v: %v, %v", left, made, err)
	}
}
