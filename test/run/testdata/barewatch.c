// barewatch COMMAND... is the least that a watcher can do. It holds the command's
// calls that change a file, reads each one's path and lets it go on.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define HOLD_IF(test, value) \
	BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static int hold(void) {
	struct sock_filter code[] = {
		LOAD(nr),
		HOLD_IF(BPF_JEQ, SYS_unlinkat), HOLD_IF(BPF_JEQ, SYS_linkat),
		HOLD_IF(BPF_JEQ, SYS_renameat), HOLD_IF(BPF_JEQ, SYS_fchmodat),
#ifdef SYS_unlink
		HOLD_IF(BPF_JEQ, SYS_unlink), HOLD_IF(BPF_JEQ, SYS_link),
		HOLD_IF(BPF_JEQ, SYS_rename), HOLD_IF(BPF_JEQ, SYS_chmod),
#endif
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 1, 0), ALLOW,
		LOAD(args[2]), HOLD_IF(BPF_JSET, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC), ALLOW,
	};
	struct sock_fprog program = {sizeof code / sizeof *code, code};
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
	if (listener < 0)
		err(1, "seccomp");
	ioctl(listener, SECCOMP_IOW(4, __u64), 1); // SET_FLAGS and SYNC_WAKE_UP, which older headers lack
	return listener;
}

static void end(int signal) {
	int status;
	wait(&status);
	_exit(status != 0);
}

int main(int argc, char **argv) {
	int listener = hold();
	signal(SIGCHLD, end);
	if (fork() == 0) {
		execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	}
	for (;;) {
		struct seccomp_notif held = {0};
		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &held))
			continue; // the caller has died
		// A first argument that is an int is a folder's descriptor, and the path follows it.
		__u64 first = held.data.args[0];
		int at = (int)first == AT_FDCWD || first < 4096;
		char path[256];
		struct iovec here = {path, sizeof path}, there = {(void *)held.data.args[at], sizeof path};
		if (process_vm_readv(held.pid, &here, 1, &there, 1, 0) <= 0)
			err(1, "read the path");
		struct seccomp_notif_resp answer = {.id = held.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
}
