package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// arm64 has no calls beyond the common ones.
var archAllowList = [...]group{}
