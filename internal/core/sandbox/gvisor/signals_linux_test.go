package gvisor_test

import "testing"

// The signal comes a little later in each round, so some come while the tracer holds the child.
const signalled = `
import os, signal, socket, sys, time
(wake, woken), (hear, tell) = os.pipe(), os.pipe()
os.set_blocking(woken, False)
signal.set_wakeup_fd(woken)
heard = []
signal.signal(signal.SIGUSR1, lambda *_: heard.append(1))
def signal_soon(child, number, delay):
    os.read(hear, 1)
    time.sleep(delay)
    os.kill(child, number)
def rounds(count, call):
    child = os.fork()
    if child == 0:
        for _ in range(count):
            heard.clear(); os.write(tell, b"."); call(); os.read(wake, 1)
        os._exit(0)
    for n in range(count): signal_soon(child, signal.SIGUSR1, n % 20 / 20000)
    assert os.waitpid(child, 0)[1] == 0
def again(call):
    while not heard: call()
`

func TestNoSignalIsLostToTheTracer(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a write":  `rounds(100, lambda: os.close(os.open("/tmp/file", os.O_WRONLY | os.O_CREAT)))`,
		"a fork":   `rounds(20, lambda: os.fork() or time.sleep(600))`,
		"a FIFO":   `os.mkfifo("/tmp/fifo"); rounds(20, lambda: again(lambda: os.close(os.open("/tmp/fifo", os.O_RDWR))))`,
		"a send":   `s = socket.socket(type=socket.SOCK_DGRAM); rounds(100, lambda: s.sendto(b"x", ("127.0.0.1", 9)))`,
		"a device": `rounds(100, lambda: os.close(os.open("/dev/zero", os.O_WRONLY)))`,
		"an exec": `
for n in range(20):
    child = os.fork()
    if child == 0: os.write(tell, b"."); os.execv("/bin/sleep", ["sleep", "600"])
    signal_soon(child, signal.SIGTERM, n / 5000)
    assert os.waitpid(child, 0)[1] == signal.SIGTERM`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newUser(t).Must("airlock", "run", "--timeout", "2m", "python3", "-Sc", signalled+script)
		})
	}
}

// Python's own open would try again after EINTR. A call that was restarted
// without end would never be seen asleep for long.
const opensAFIFO = `
import ctypes, os, signal, time
os.chdir("/tmp"); os.mkfifo("fifo"); os.symlink("/proc/self/cwd/fifo", "link")
for name, mode in (b"fifo", os.O_WRONLY), (b"link", os.O_WRONLY), (b"fifo", os.O_RDONLY):
    child = os.fork()
    if child == 0: os._exit(ctypes.CDLL(None).open(name, mode) < 0)
    def state(): time.sleep(0.01); return open(f"/proc/{child}/stat").read().split()[2]
    def await_sleep():
        while not {state() for _ in range(10)} <= {"S", "Z"}: pass
    await_sleep()
    os.kill(child, signal.SIGCHLD)
    await_sleep()
    os.kill(child, signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1]), (name, mode)
    os.kill(child, signal.SIGCONT)
    other_end = os.open("fifo", os.O_RDWR)
    assert os.waitpid(child, 0)[1] == 0, (name, mode)
    os.close(other_end)
`

func TestAnOpenOfAFIFOWaitsThroughStopsAndIgnoredSignals(t *testing.T) {
	t.Parallel()
	newUser(t).Must("airlock", "run", "--timeout", "2m", "python3", "-Sc", opensAFIFO)
}
