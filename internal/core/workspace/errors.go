package workspace

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
)

func firstError(err, otherwise error) error {
	if err != nil {
		return err
	}
	return otherwise
}

// isGone reports whether err says that a path leads nowhere.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// reason returns an error's cause without the path, which the caller shows.
func reason(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	return err.Error()
}

func withSpaceHint(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return hint.Wrap(err, "free some space (airlock gc removes old runs) and try again")
	}
	return err
}
