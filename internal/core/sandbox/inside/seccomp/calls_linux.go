package seccomp

import "golang.org/x/sys/unix"

// A group is calls that are allowed for one reason.
type group struct {
	why   string
	calls []uintptr
}

// allowList is what a workload may ask of the kernel. Left out on purpose, and
// so refused: mounts and namespaces, keyrings, bpf, perf, io_uring, userfaultfd,
// file handles, modules, and clone3, whose flags a filter cannot read.
var allowList = [...]group{
	{"descriptors reach only what the sandbox could open", []uintptr{
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64,
		unix.SYS_PREADV, unix.SYS_PWRITEV, unix.SYS_PREADV2, unix.SYS_PWRITEV2, unix.SYS_LSEEK, unix.SYS_CLOSE,
		unix.SYS_CLOSE_RANGE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_FCNTL, unix.SYS_FLOCK, unix.SYS_PIPE2,
		unix.SYS_SENDFILE, unix.SYS_SPLICE, unix.SYS_TEE, unix.SYS_COPY_FILE_RANGE, unix.SYS_FSYNC,
		unix.SYS_FDATASYNC, unix.SYS_SYNC, unix.SYS_SYNCFS, unix.SYS_SYNC_FILE_RANGE, unix.SYS_FTRUNCATE,
		unix.SYS_FALLOCATE, unix.SYS_FADVISE64, unix.SYS_READAHEAD,
	}},
	{"paths are held by the mounts and by Landlock", []uintptr{
		unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_GETDENTS64, unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR,
		unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS, unix.SYS_FSTATFS, unix.SYS_FACCESSAT,
		unix.SYS_FACCESSAT2, unix.SYS_READLINKAT, unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_UNLINKAT,
		unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_SYMLINKAT, unix.SYS_TRUNCATE,
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT,
		unix.SYS_UTIMENSAT, unix.SYS_UMASK, unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_FGETXATTR,
		unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR, unix.SYS_FLISTXATTR, unix.SYS_SETXATTR, unix.SYS_LSETXATTR,
		unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
	}},
	{"waiting for events", []uintptr{
		unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT,
		unix.SYS_EPOLL_PWAIT2, unix.SYS_EVENTFD2, unix.SYS_SIGNALFD4, unix.SYS_INOTIFY_INIT1,
		unix.SYS_INOTIFY_ADD_WATCH, unix.SYS_INOTIFY_RM_WATCH, unix.SYS_FUTEX, unix.SYS_FUTEX_WAITV,
		unix.SYS_FUTEX_WAIT, unix.SYS_FUTEX_WAKE, unix.SYS_FUTEX_REQUEUE, unix.SYS_IO_SETUP, unix.SYS_IO_DESTROY,
		unix.SYS_IO_SUBMIT, unix.SYS_IO_CANCEL, unix.SYS_IO_GETEVENTS, unix.SYS_IO_PGETEVENTS,
	}},
	{"a process's own memory", []uintptr{
		unix.SYS_BRK, unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE,
		unix.SYS_MSYNC, unix.SYS_MINCORE, unix.SYS_MLOCK, unix.SYS_MLOCK2, unix.SYS_MLOCKALL, unix.SYS_MUNLOCK,
		unix.SYS_MUNLOCKALL, unix.SYS_MSEAL, unix.SYS_MEMBARRIER, unix.SYS_MEMFD_CREATE, unix.SYS_PKEY_ALLOC,
		unix.SYS_PKEY_FREE, unix.SYS_PKEY_MPROTECT, unix.SYS_MAP_SHADOW_STACK, unix.SYS_GET_MEMPOLICY,
	}},
	{"processes are held by the PID namespace", []uintptr{
		unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_WAIT4, unix.SYS_WAITID,
		unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETPGID, unix.SYS_SETPGID, unix.SYS_GETSID,
		unix.SYS_SETSID, unix.SYS_SET_TID_ADDRESS, unix.SYS_SET_ROBUST_LIST, unix.SYS_GET_ROBUST_LIST, unix.SYS_RSEQ,
		unix.SYS_PRCTL, unix.SYS_PIDFD_OPEN, unix.SYS_GETRLIMIT, unix.SYS_SETRLIMIT, unix.SYS_PRLIMIT64,
		unix.SYS_GETRUSAGE, unix.SYS_TIMES,
	}},
	{"signals, likewise", []uintptr{
		unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_PIDFD_SEND_SIGNAL, unix.SYS_RT_SIGACTION,
		unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_RT_SIGPENDING, unix.SYS_RT_SIGSUSPEND,
		unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_SIGALTSTACK,
		unix.SYS_RESTART_SYSCALL,
	}},
	{"debuggers and sanitizers; Landlock keeps them off the guest", []uintptr{
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV,
	}},
	{"one id is mapped and no capability is held, so these gain nothing", []uintptr{
		unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETRESUID, unix.SYS_GETRESGID,
		unix.SYS_GETGROUPS, unix.SYS_SETUID, unix.SYS_SETGID, unix.SYS_SETREUID, unix.SYS_SETREGID,
		unix.SYS_SETRESUID, unix.SYS_SETRESGID, unix.SYS_SETFSUID, unix.SYS_SETFSGID, unix.SYS_SETGROUPS,
		unix.SYS_CAPGET, unix.SYS_CAPSET,
	}},
	{"scheduling, which only a capability could raise", []uintptr{
		unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_GETPARAM,
		unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_GETSCHEDULER, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_GETATTR,
		unix.SYS_SCHED_SETATTR, unix.SYS_SCHED_GET_PRIORITY_MAX, unix.SYS_SCHED_GET_PRIORITY_MIN,
		unix.SYS_SCHED_RR_GET_INTERVAL, unix.SYS_GETPRIORITY, unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_GET,
		unix.SYS_IOPRIO_SET, unix.SYS_GETCPU,
	}},
	{"reading clocks and setting timers", []uintptr{
		unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_NANOSLEEP,
		unix.SYS_GETTIMEOFDAY, unix.SYS_GETITIMER, unix.SYS_SETITIMER, unix.SYS_TIMER_CREATE, unix.SYS_TIMER_DELETE,
		unix.SYS_TIMER_GETTIME, unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_GETOVERRUN, unix.SYS_TIMERFD_CREATE,
		unix.SYS_TIMERFD_GETTIME, unix.SYS_TIMERFD_SETTIME,
	}},
	{"sockets are held by the network namespace", []uintptr{
		unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT, unix.SYS_ACCEPT4, unix.SYS_CONNECT, unix.SYS_SHUTDOWN,
		unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_GETSOCKOPT, unix.SYS_SETSOCKOPT, unix.SYS_SENDTO,
		unix.SYS_SENDMSG, unix.SYS_SENDMMSG, unix.SYS_RECVFROM, unix.SYS_RECVMSG, unix.SYS_RECVMMSG,
	}},
	{"shared memory, semaphores and queues are held by the IPC namespace", []uintptr{
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMDT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP,
		unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK, unix.SYS_MQ_TIMEDSEND, unix.SYS_MQ_TIMEDRECEIVE, unix.SYS_MQ_NOTIFY,
		unix.SYS_MQ_GETSETATTR,
	}},
	{"a program may confine itself further", []uintptr{
		unix.SYS_SECCOMP, unix.SYS_LANDLOCK_CREATE_RULESET, unix.SYS_LANDLOCK_ADD_RULE,
		unix.SYS_LANDLOCK_RESTRICT_SELF,
	}},
	{"facts about the machine", []uintptr{
		unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETRANDOM,
	}},
}

const namespaceFlags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// Values for personality(2).
const (
	personaQuery    = 0xffffffff
	personaNoRandom = 0x0040000
)

// narrowed lists the calls that are allowed with some arguments only.
func narrowed() []Rule {
	allow, deny := Allow(), Fail(unix.EPERM)
	// Other families reach rarely used kernel code, and AF_VSOCK has no namespace.
	unsupported := Fail(unix.EAFNOSUPPORT)
	netlink := IfEqual(0, unix.AF_NETLINK, IfEqual(2, unix.NETLINK_ROUTE, allow, unsupported), unsupported)
	internet := IfEqual(0, unix.AF_INET, everydayProtocols(), IfEqual(0, unix.AF_INET6, everydayProtocols(), netlink))
	return []Rule{
		{unix.SYS_SOCKET, IfEqual(0, unix.AF_UNIX, allow, internet)},
		{unix.SYS_SOCKETPAIR, IfEqual(0, unix.AF_UNIX, allow, unsupported)},
		// A new user namespace would bring capabilities with it.
		{unix.SYS_CLONE, IfAny(0, namespaceFlags, deny, allow)},
		{unix.SYS_UNSHARE, IfAny(0, namespaceFlags|unix.CLONE_NEWTIME, deny, allow)},
		Ioctl(),
		// Debuggers turn address randomisation off; no other quirk is needed.
		{unix.SYS_PERSONALITY, IfEqual(0, personaQuery, allow, IfAny(0, ^uint32(personaNoRandom), deny, allow))},
	}
}

// everydayProtocols decides on an internet socket. It leaves out SCTP, DCCP,
// MPTCP and the like, which the kernel would load for anyone who asks.
func everydayProtocols() Verdict {
	verdict := Fail(unix.EPROTONOSUPPORT)
	for _, protocol := range [...]uint32{
		unix.IPPROTO_ICMPV6, unix.IPPROTO_ICMP, unix.IPPROTO_UDP, unix.IPPROTO_TCP, 0,
	} {
		verdict = IfEqual(2, protocol, Allow(), verdict)
	}
	// Protocol 0 goes by the type, and those above SOCK_RAW have one of these bits.
	const rareTypes = 4 | 8
	return IfAny(1, rareTypes, Fail(unix.ESOCKTNOSUPPORT), verdict)
}

// Ioctl is the allow-list's rule for ioctl(2), which also notifies for the held requests.
func Ioctl(held ...uint32) Rule {
	verdict := Allow()
	for _, request := range held {
		verdict = IfEqual(1, request, Notify(), verdict)
	}
	// These type into a terminal, or swap its driver.
	for _, request := range [...]uint32{unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD} {
		verdict = IfEqual(1, request, Fail(unix.EPERM), verdict)
	}
	return Rule{unix.SYS_IOCTL, verdict}
}
