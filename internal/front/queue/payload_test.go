package queue

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func archiveOf(headers ...tar.Header) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, header := range headers {
		_ = w.WriteHeader(&header)
	}
	w.Close()
	return data.Bytes()
}

func FuzzUnpackStaysInside(f *testing.F) {
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	f.Add(archiveOf(tar.Header{Name: "tree/a", Mode: 0o4777}, tar.Header{Name: "part/code"}))
	f.Add(archiveOf(tar.Header{Name: "tree/../out"}))
	f.Add(archiveOf(link("tree/up", ".."), tar.Header{Name: "tree/up/out"}))
	f.Add(archiveOf(link("tree/out", "../out"), tar.Header{Name: "tree/out"}))
	f.Add(archiveOf(link("tree/up", ".."), tar.Header{Typeflag: tar.TypeDir, Name: "tree/up/out"}))
	f.Add(archiveOf(tar.Header{Typeflag: tar.TypeFifo, Name: "tree/a"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := filepath.Join(t.TempDir(), "tree")
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		_, _ = unpack(bytes.NewReader(data), dir)
		if beside, _ := os.ReadDir(filepath.Dir(dir)); len(beside) != 1 {
			t.Errorf("beside the tree: %v", beside)
		}
		if info, err := os.Lstat(dir + "/a"); err == nil && info.Mode()&(os.ModeSetuid|os.ModeNamedPipe|os.ModeDevice) != 0 {
			t.Errorf("made %v", info.Mode())
		}
	})
}

func TestPackRefusesWhatCannotTravel(t *testing.T) {
	dir := t.TempDir()
	big, err := os.Create(dir + "/big")
	if err := errors.Join(err, big.Truncate(maxPayloadBytes+1), big.Close(),
		syscall.Mkfifo(dir+"/fifo", 0o600)); err != nil {
		t.Fatal(err)
	}
	for leftOut, want := range map[string]string{"big": `cannot send "fifo"`, "fifo": "a job may carry"} {
		err := payload{tree: dir, leftOut: []string{dir + "/" + leftOut}}.pack(new(bytes.Buffer))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
