// reopen N opens one file for writing, N times: a call that a watcher holds, with little work of its own.
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
	for (int left = argc > 1 ? atoi(argv[1]) : 0; left > 0; left--) {
		int fd = open("reopened", O_WRONLY | O_CREAT, 0644);
		if (fd < 0)
			err(1, "open");
		close(fd);
	}
}
