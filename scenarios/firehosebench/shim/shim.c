// Preloaded into FireHose's reference analytics, so that they need no change to be measured.
//
// It gives their socket what Portent's has: a free port on loopback, and the same request for a
// buffer. If FIREHOSE_FILE names a file, recv takes its packets from there, and then a stop packet.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int file = -1;

static void need(int ok, const char *what) {
	if (!ok) {
		perror(what);
		exit(1);
	}
}

int socket(int domain, int type, int protocol) {
	(void)domain;
	return syscall(SYS_socket, AF_INET, type, protocol);
}

int bind(int fd, __CONST_SOCKADDR_ARG wanted, socklen_t length) {
	(void)wanted;
	const char *path = getenv("FIREHOSE_FILE");
	if (path) {
		need((file = open(path, O_RDONLY)) >= 0, path);
		return 0;
	}
	int buffer = WANTED_BUFFER;
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	length = sizeof address;
	need(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &buffer, sizeof buffer) == 0, "setsockopt");
	need(syscall(SYS_bind, fd, &address, length) == 0, "bind");
	need(getsockname(fd, (struct sockaddr *)&address, &length) == 0, "getsockname");
	fprintf(stderr, "listening for datagrams at 127.0.0.1:%d\n", ntohs(address.sin_port));
	return 0;
}

// next_packet relies on "packet" being the only word in a stream.
static size_t next_packet(const char **packet) {
	static char text[128 << 10];
	static size_t start, end;
	const char *next;
	while (start == end || !(next = memchr(text + start + 1, 'p', end - start - 1))) {
		memmove(text, text + start, end - start);
		end -= start;
		start = 0;
		ssize_t n = read(file, text + end, sizeof text - end);
		need(n >= 0, "read");
		if (n == 0) {
			next = text + end;
			break;
		}
		end += n;
	}
	*packet = text + start;
	start = next - text;
	return next - *packet;
}

ssize_t recv(int fd, void *buffer, size_t size, int flags) {
	if (file < 0) {
		return syscall(SYS_recvfrom, fd, buffer, size, flags, NULL, NULL);
	}
	const char *packet;
	size_t length = next_packet(&packet);
	if (length == 0) {
		packet = "0\n";
		length = 2;
	}
	length = length < size ? length : size;
	memcpy(buffer, packet, length);
	return length;
}
