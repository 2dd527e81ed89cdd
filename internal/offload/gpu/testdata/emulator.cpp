// A stand-in for NVIDIA's driver that runs kernels.cu on the processor, so that the kernels' logic and the host's
// are tested where there is no card. Each thread of a block is a fiber, and barriers are the only switches.
// It says nothing of the PTX, of races or of speed.

#include <sys/mman.h>
#include <ucontext.h>

#include <cstring>
#include <map>
#include <string>

#define __global__
#define __device__
#define __launch_bounds__(threads, blocks)
#define __shared__ thread_local

static struct { unsigned x, y; } threadIdx, blockIdx, blockDim, gridDim;
static ucontext_t scheduler, *running;
static bool vote, verdict;

static void __syncthreads() { swapcontext(running, &scheduler); }
static int __nvvm_bar0_or(int mine) { return vote |= mine, __syncthreads(), verdict; }
static int __nvvm_atom_add_gen_i(int *counter, int n) { return *counter += n, *counter - n; }

#include "../kernels.cu"

constexpr size_t PAGE = 1 << 16, MAX_THREADS = 256, MAX_SHARED = 48 << 10, MEMORY = 1ull << 32, NOISE = 0xcd;
enum Status { OK, INVALID_VALUE, OUT_OF_MEMORY, NOT_FOUND = 500 };

thread_local u32 dynamicMemory[MAX_SHARED / 4];

struct Kernel { void (*body)(Job); bool waits; };

static std::map<std::string, Kernel> kernels = {
	{"hayashiYoshida", {hayashiYoshida, true}}, {"pearson", {pearson, true}}, {"transpose", {transpose, false}}, {"group", {group, false}},
	{"information16", {information16, false}}, {"information32", {information32, false}},
	{"rank", {rank, true}}, {"tally", {tally, false}}, {"gather", {gather, true}},
};

static void runBlock(const Kernel &kernel, const Job &job) {
	static struct { ucontext_t context; bool done; char stack[PAGE]; } fibers[MAX_THREADS];
	static void (*body)(Job);
	static const Job *argument;
	body = kernel.body, argument = &job;
	for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
		if (!kernel.waits) {
			body(job);
			continue;
		}
		auto &fiber = fibers[threadIdx.x];
		if (!fiber.context.uc_link) getcontext(&fiber.context);
		fiber.done = false, fiber.context.uc_link = &scheduler, fiber.context.uc_stack = {fiber.stack, 0, PAGE};
		makecontext(&fiber.context, [] { body(*argument), fibers[threadIdx.x].done = true; }, 0);
	}
	for (bool any = kernel.waits; any; verdict = vote, vote = false)
		for (any = false, threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
			if (!fibers[threadIdx.x].done) any = true, swapcontext(&scheduler, running = &fibers[threadIdx.x].context);
}

struct Mapping { char *start; size_t size; };
static std::map<char *, Mapping> mappings;

extern "C" {

int cuInit(unsigned) { return OK; }
int cuGetErrorString(int, const char **text) { return *text = "emulated", OK; }
int cuDeviceGet(int *device, int) { return *device = 0, OK; }
int cuDeviceGetName(char *name, int size, int) { return strncpy(name, "emulator", size), OK; }
int cuDeviceGetAttribute(int *value, int, int) { return *value = 9, OK; }
int cuCtxCreate_v2(void **context, unsigned, int) { return *context = &kernels, OK; }
int cuCtxDestroy_v2(void *) { return OK; }
int cuCtxSetCurrent(void *) { return OK; }
int cuCtxSynchronize() { return OK; }
int cuModuleLoadData(void **, const char *) { return OK; }
int cuModuleGetFunction(Kernel **kernel, void *, const char *name) { return kernels.count(name) ? *kernel = &kernels[name], OK : NOT_FOUND; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), OK; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), OK; }

// Memory starts with noise, and ends at a page that may not be touched.
int cuMemAlloc_v2(char **memory, size_t size) {
	if (size == 0 || size > MEMORY) return size ? OUT_OF_MEMORY : INVALID_VALUE;
	size = (size + 7) / 8 * 8;
	size_t usable = (size + PAGE - 1) / PAGE * PAGE;
	char *start = (char *)mmap(nullptr, usable + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(start + usable, PAGE, PROT_NONE);
	memset(start, NOISE, usable);
	mappings[*memory = start + usable - size] = {start, usable + PAGE};
	return OK;
}

int cuMemFree_v2(char *memory) {
	auto freed = mappings.extract(memory);
	return freed ? munmap(freed.mapped().start, freed.mapped().size) : INVALID_VALUE;
}

int cuLaunchKernel(const Kernel *kernel, u32 across, u32 down, u32, u32 threads, u32, u32, u32 shared, void *, const Job **arguments, void *) {
	if (!across || !down || down > 65535 || !threads || threads > MAX_THREADS || shared > MAX_SHARED) return INVALID_VALUE;
	gridDim = {across, down}, blockDim = {threads, 1};
	for (blockIdx.y = 0; blockIdx.y < down; blockIdx.y++)
		for (blockIdx.x = 0; blockIdx.x < across; blockIdx.x++) memset(dynamicMemory, NOISE, shared), runBlock(*kernel, **arguments);
	return OK;
}
}
