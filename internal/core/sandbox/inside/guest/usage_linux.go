package guest

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// stat is what the guest needs of /proc/PID/stat.
type stat struct {
	pid             int
	parent, session int
	state           byte // zero if it is gone
	zombie          bool
	threads         int
	ticks           int64 // CPU time, with that of reaped children, in hundredths of a second
	resident        int64 // bytes
}

func readStat(pid int) stat {
	text := readProc(procPath(pid, "stat"))
	// The name, in parentheses, may hold anything. The third field follows it.
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) < 22 {
		return stat{pid: pid}
	}
	number := func(field int) int64 { // numbered as in proc_pid_stat(5)
		n, _ := strconv.ParseInt(fields[field-3], 10, 64)
		return n
	}
	s := stat{pid: pid, state: fields[0][0], zombie: fields[0] == "Z", threads: int(number(20))}
	s.parent, s.session, s.ticks = int(number(4)), int(number(6)), number(16)+number(17)
	if pid != 1 { // the guest's own time and memory are not the workload's
		s.ticks += number(14) + number(15)
		s.resident = number(24) * int64(unix.Getpagesize())
	}
	return s
}

// listProcesses includes the guest.
func listProcesses() []stat {
	var all []stat
	for _, name := range listPath("/proc") {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		s := readStat(pid)
		// A leader that has exited shows no memory, though its threads live on.
		if s.zombie && s.threads > 1 {
			if threads := listPath(procPath(pid, "task")); len(threads) > 1 {
				thread, _ := strconv.Atoi(threads[len(threads)-1])
				s = readStat(thread)
			}
		}
		all = append(all, s)
	}
	return all
}

// measureMemory returns the workload's memory and its largest process. The
// figure is an upper bound while that is within limit, and exact past it.
func measureMemory(scratch int, limit int64) (used int64, largest int) {
	processes := listProcesses()
	unlinked, _ := measureUnlinked(processes)
	shared := usedBytes(scratch) + unlinked + systemVBytes()
	used = shared
	for _, p := range processes {
		used += p.resident
	}
	if used <= limit {
		return used, 0
	}

	// Resident sizes count the page cache, and shared pages once per process.
	var private, mapped, most int64
	for _, p := range processes {
		if p.resident == 0 {
			continue
		}
		rollup := readProc(procPath(p.pid, "smaps_rollup"))
		own, share := int64(field(rollup, "Pss_Anon"))<<10, int64(field(rollup, "Pss_Shmem"))<<10
		private, mapped = private+own, mapped+share
		if own+share >= most {
			most, largest = own+share, p.pid
		}
	}
	return private + max(mapped, shared), largest
}

// measureUnlinked returns the size of open files that have no name: memory
// files, and files on disk that were deleted.
func measureUnlinked(processes []stat) (inMemory, onDisk int64) {
	seen := map[[2]uint64]bool{}
	for _, p := range processes {
		dir := procPath(p.pid, "fd/")
		for _, name := range listPath(dir) {
			var file unix.Stat_t
			if unix.Stat(dir+name, &file) != nil || file.Nlink > 0 || file.Blocks == 0 ||
				seen[[2]uint64{file.Dev, file.Ino}] {
				continue
			}
			seen[[2]uint64{file.Dev, file.Ino}] = true
			if strings.HasPrefix(readLink(dir+name), "/memfd:") {
				inMemory += file.Blocks * 512
			} else {
				onDisk += file.Blocks * 512
			}
		}
	}
	return inMemory, onDisk
}

// systemVBytes returns the resident size of System V shared memory.
func systemVBytes() (total int64) {
	const rssColumn = 14
	for line := range strings.Lines(readProc("/proc/sysvipc/shm")) {
		if columns := strings.Fields(line); len(columns) > rssColumn {
			n, _ := strconv.ParseInt(columns[rssColumn], 10, 64)
			total += n
		}
	}
	return total
}

func usedBytes(fd int) int64 {
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return 0
	}
	return int64(fs.Blocks-fs.Bfree) * fs.Frsize
}
