// The kernels of the four measures, and those that pick the wanted pairs from their values.
// After a change, run "go generate" here. It needs Clang alone, so no header of CUDA's is used.

// testdata/emulator.cpp has its own meanings for these.
#ifdef __CUDA__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __host__ __attribute__((host))
#define __launch_bounds__(threads, blocks) __attribute__((launch_bounds(threads, blocks)))
#include <__clang_cuda_builtin_vars.h>
#endif

#define KERNEL extern "C" __global__ void
#define INLINE __device__ __attribute__((always_inline)) inline

typedef unsigned short u16;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

// A series ends with a tick whose time is negative.
struct __attribute__((aligned(8))) Tick { int time; float value; };
// A Place in a series' sorted order has a sample, and the position at which its group starts.
struct __attribute__((aligned(8))) Place { u32 sample, base; };
struct Pair { u32 row, column; float value; };

// Job is every kernel's argument, and job.go has the same layout. The values are those of a
// band of the matrix: `rows` rows from `first`.
struct Job {
	float *values;
	const u32 *starts;
	const Tick *ticks;
	const float *samples;
	const u16 *levels;
	u16 *transposed;
	Place *places;
	i64 *entropies;
	const u32 *steps;
	u32 *counts;
	Pair *pairs;
	double unit;
	u32 series, watched, directed, length, bins, first, rows;
	float below, above;
	u32 prefix, shift;

	// The columns of a row that may be wanted.
	INLINE u32 from(u32 row) const { return directed ? 0 : row + 1; }
	INLINE u32 to(u32 row) const { return row < watched ? series : watched; }
	INLINE float &at(u32 row, u32 column) const { return values[u64(row - first) * series + column]; }
	INLINE bool keeps(float value) const { return !(value < above && value > below); }
};

template <class T> INLINE T least(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T most(T a, T b) { return a > b ? a : b; }
INLINE float clamped(float value) { return most(-1.f, least(1.f, value)); }
INLINE u32 add(u32 *counter, u32 n) { return __nvvm_atom_add_gen_i((int *)counter, n); }

// Hayashi-Yoshida

constexpr u32 WARP = 32, TICK_ROWS = 128, SHORT = 96;

// A series' first tick has the value 0 and stands for all time before it. So both series cover
// the time line, and the two intervals in hand always overlap.
template <class Sum, int STRIDE> INLINE float overlap(const Tick *a, const Tick *b) {
	Sum sum = 0;
	Tick x = *a, y = *b;
	while ((x.time | y.time) >= 0) {
		sum += x.value * y.value;
		bool xEnds = x.time <= y.time, yEnds = y.time <= x.time;
		if (xEnds) x = *++a;
		if (yEnds) y = *(b += STRIDE);
	}
	return sum;
}

// A block takes WARP columns and TICK_ROWS rows. Short columns lie in shared memory, each in banks
// of its own, so that threads which have got unequally far do not collide.
KERNEL hayashiYoshida(Job job) {
	__shared__ Tick staged[SHORT][WARP];
	u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
	u32 column = blockIdx.x * WARP + lane, top = job.first + blockIdx.y * TICK_ROWS;
	if ((blockIdx.x + 1) * WARP <= top) return;

	u32 start = 0, length = 0;
	if (column < job.series) start = job.starts[column], length = job.starts[column + 1] - start;
	for (u32 k = warp; k < least(length, SHORT); k += warps) staged[k][lane] = job.ticks[start + k];
	bool allShort = !__nvvm_bar0_or(length > SHORT);
	if (column >= job.series) return;

	u32 end = least(least(top + TICK_ROWS, job.first + job.rows), column);
	for (u32 row = top + warp; row < end; row += warps) {
		const Tick *a = job.ticks + job.starts[row];
		bool quick = allShort && job.starts[row + 1] - job.starts[row] <= SHORT;
		job.at(row, column) = clamped(quick ? overlap<float, WARP>(a, &staged[0][lane]) : overlap<double, 1>(a, job.ticks + start));
	}
}

// Pearson

constexpr u32 TILE = 64, SIDE = 16, EACH = TILE / SIDE, DEPTH = 32;

// A block of SIDE x SIDE threads takes a tile of the product. Only DEPTH terms are summed in float.
KERNEL pearson(Job job) {
	__shared__ float across[DEPTH][TILE + 1], down[DEPTH][TILE + 1];
	u32 left = blockIdx.x * TILE, top = job.first + blockIdx.y * TILE, x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
	if (left + TILE <= top) return;

	double sums[EACH][EACH] = {};
	for (u32 done = 0; done < job.length; done += DEPTH) {
		for (u32 i = threadIdx.x; i < TILE * DEPTH; i += SIDE * SIDE) {
			u32 s = i / DEPTH, k = i % DEPTH;
			bool inside = done + k < job.length;
			across[k][s] = inside && left + s < job.series ? job.samples[(left + s) * job.length + done + k] : 0;
			down[k][s] = inside && top + s < job.series ? job.samples[(top + s) * job.length + done + k] : 0;
		}
		__syncthreads();
		float parts[EACH][EACH] = {};
#pragma unroll 4
		for (u32 k = 0; k < DEPTH; k++)
#pragma unroll
			for (u32 i = 0; i < EACH * EACH; i++) parts[i / EACH][i % EACH] += down[k][y + i / EACH * SIDE] * across[k][x + i % EACH * SIDE];
#pragma unroll
		for (u32 i = 0; i < EACH * EACH; i++) sums[i / EACH][i % EACH] += parts[i / EACH][i % EACH];
		__syncthreads();
	}
#pragma unroll
	for (u32 i = 0; i < EACH * EACH; i++) {
		u32 row = top + y + i / EACH * SIDE, column = left + x + i % EACH * SIDE;
		if (row < job.first + job.rows && column < job.series) job.at(row, column) = clamped(sums[i / EACH][i % EACH]);
	}
}

// Mutual information and transfer entropy
//
// With S the sum of c log2(c) over a histogram's cells, in whole units,
//   n MI = n log2(n) + S(u,v) - S(u) - S(v)        n TE = S(z,y,u) - S(y,u) - S(z,y) + S(y)
// A row's samples are sorted into groups by y, and for TE also by (z,y). A column's levels u are then counted inside the groups.

constexpr u32 MAX_BINS = 1024, AHEAD = 16;

INLINE u32 samplesOf(const Job &job) { return job.length - job.directed; }
INLINE Place *placesOf(const Job &job, u32 series, u32 pass) { return job.places + u64(series * (1 + job.directed) + pass) * samplesOf(job); }

KERNEL transpose(Job job) {
	u32 i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < job.series * job.length) job.transposed[i] = job.levels[i % job.series * job.length + i / job.series];
}

// A block of one thread sorts one series, stably: by y, and then by z. That is little beside the work on pairs.
KERNEL group(Job job) {
	__shared__ u32 next[MAX_BINS];
	const u16 *levels = job.levels + blockIdx.x * job.length;
	u32 n = samplesOf(job);
	for (u32 pass = 0; pass <= job.directed; pass++) {
		Place *places = placesOf(job, blockIdx.x, pass), *before = placesOf(job, blockIdx.x, 0);
		for (u32 bin = 0; bin < job.bins; bin++) next[bin] = 0;
		for (u32 i = 0; i < n; i++) next[levels[i + pass]]++;
		for (u32 bin = 0, total = 0; bin < job.bins; bin++) total += next[bin], next[bin] = total - next[bin];
		for (u32 i = 0; i < n; i++) {
			u32 sample = pass ? before[i].sample : i;
			places[next[levels[sample + pass]]++].sample = sample;
		}
		i64 entropy = 0;
		for (u32 i = 0, base = 0, last = 0; i < n; i++) {
			u32 sample = places[i].sample, state = levels[sample] * MAX_BINS + levels[sample + pass];
			if (state != last) base = i, last = state;
			places[i].base = base;
			entropy += job.steps[i - base];
		}
		job.entropies[blockIdx.x * 2 + pass] = entropy;
	}
}

// A cell holds its count plus the base of the group that last touched it, so groups need no clearing
// between them. Samples are fetched N at a time, because few threads fit beside many bins to hide the wait.
template <u32 N, class Cell> INLINE i64 countSome(const Job &job, const Place *places, const u16 *partner, Cell *cells) {
	Place place[N];
	u32 level[N], count[N];
	i64 sum = 0;
#pragma unroll
	for (u32 i = 0; i < N; i++) place[i] = places[i];
#pragma unroll
	for (u32 i = 0; i < N; i++) level[i] = partner[place[i].sample * job.series];
#pragma unroll
	for (u32 i = 0; i < N; i++) {
		Cell &cell = cells[level[i] * blockDim.x];
		u32 held = most<u32>(cell, place[i].base);
		cell = held + 1, count[i] = held - place[i].base;
	}
#pragma unroll
	for (u32 i = 0; i < N; i++) sum += job.steps[count[i]];
	return sum;
}

extern __shared__ u32 dynamicMemory[];

// A thread takes one pair, and has a cell for each bin.
template <class Cell> INLINE void information(const Job &job) {
	u32 row = job.first + blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x, n = samplesOf(job);
	if (column < job.from(row) || column >= job.to(row)) return;
	Cell *cells = (Cell *)dynamicMemory + threadIdx.x;
	i64 sum = 0;
#pragma nounroll
	for (u32 pass = 0; pass <= job.directed; pass++) {
		const Place *places = placesOf(job, row, pass);
		for (u32 bin = 0; bin < job.bins; bin++) cells[bin * blockDim.x] = 0;
		// The second pass takes away what the first has found.
		sum = -sum - job.entropies[row * 2 + pass];
		u32 i = 0;
		for (; i + AHEAD <= n; i += AHEAD) sum += countSome<AHEAD>(job, places + i, job.transposed + column, cells);
		for (; i < n; i++) sum += countSome<1>(job, places + i, job.transposed + column, cells);
	}
	if (!job.directed) sum += job.entropies[job.series * 2] - job.entropies[column * 2];
	job.at(row, column) = most<i64>(sum, 0) * job.unit;
}

// The bounds let the compiler spend the registers that fetching ahead takes.
KERNEL __launch_bounds__(2 * WARP, 1) information16(Job job) { information<u16>(job); }
KERNEL __launch_bounds__(2 * WARP, 1) information32(Job job) { information<u32>(job); }

// Picking the wanted pairs. A block takes a row.

constexpr u32 DIGIT_BITS = 12, DIGITS = 1 << DIGIT_BITS;

template <class Visit> INLINE void eachKept(const Job &job, u32 row, Visit visit) {
	for (u32 column = job.from(row) + threadIdx.x; column < job.to(row); column += blockDim.x) {
		float value = job.at(row, column);
		if (column != row && job.keeps(value)) visit(column, value);
	}
}

// Magnitudes are in the order of their bits. Of those that start with the prefix, this counts the next digit.
KERNEL rank(Job job) {
	__shared__ u32 counts[DIGITS];
	for (u32 i = threadIdx.x; i < DIGITS; i += blockDim.x) counts[i] = 0;
	__syncthreads();
	for (u32 row = blockIdx.x; row < job.rows; row += gridDim.x)
		eachKept(job, job.first + row, [&](u32, float value) {
			u32 bits = (__builtin_bit_cast(u32, value) & 0x7fffffff) >> job.shift;
			if (bits >> DIGIT_BITS == job.prefix) add(&counts[bits % DIGITS], 1);
		});
	__syncthreads();
	for (u32 i = threadIdx.x; i < DIGITS; i += blockDim.x)
		if (counts[i]) add(&job.counts[i], counts[i]);
}

KERNEL tally(Job job) {
	u32 kept = 0;
	eachKept(job, job.first + blockIdx.x, [&](u32, float) { kept++; });
	if (kept) add(&job.counts[blockIdx.x], kept);
}

// Here counts has the position in pairs at which each row starts, and then the end.
KERNEL gather(Job job) {
	__shared__ u32 next;
	u32 row = job.first + blockIdx.x;
	if (job.counts[blockIdx.x] == job.counts[blockIdx.x + 1]) return;
	if (threadIdx.x == 0) next = job.counts[blockIdx.x];
	__syncthreads();
	eachKept(job, row, [&](u32 column, float value) { job.pairs[add(&next, 1)] = Pair{row, column, value}; });
}
