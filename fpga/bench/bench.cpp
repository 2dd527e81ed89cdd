// Clocks the design under Verilator, with its link on standard input and output. The clock stops
// while there is nothing to do. With the argument "stall", both ends of the link hesitate at random.

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <random>

#include "Vcorrelator.h"

int main(int argc, char **argv) {
	// Registers and memories start with noise, as nothing may rely on them.
	VerilatedContext context;
	context.randSeed(1);
	context.randReset(2);
	Vcorrelator design(&context);
	const bool stall = argc > 1 && !strcmp(argv[1], "stall");
	std::minstd_rand chance;

	static unsigned char input[1 << 16];
	const size_t width = sizeof design.in_data;
	size_t next = 0, end = 0;

	design.rst = 1, design.in_valid = 0, design.out_ready = 0;
	for (int clk : {0, 1}) design.clk = clk, design.eval();
	design.rst = 0;

	for (;;) {
		while (end - next < width && design.idle) {
			memmove(input, input + next, end -= next), next = 0;
			if (fflush(stdout)) return 1;
			const ssize_t n = read(STDIN_FILENO, input + end, sizeof input - end);
			if (n <= 0) return n < 0;
			end += n;
		}
		design.in_valid = end - next >= width && !(stall && chance() % 8 == 0);
		design.out_ready = !(stall && chance() % 4 == 0);
		if (design.in_valid) memcpy(&design.in_data, input + next, width);
		design.clk = 0, design.eval();
		if (design.in_valid && design.in_ready) next += width;
		if (design.out_valid && design.out_ready) putchar_unlocked(design.out_data);
		design.clk = 1, design.eval();
	}
}
