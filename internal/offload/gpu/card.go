// Package gpu computes correlation windows on an NVIDIA card. It loads the driver at run time
// and gives it the kernels as PTX, so building it takes neither cgo nor CUDA's toolkit.
package gpu

import (
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/portent-cep/portent/internal/pairwise"
)

//go:generate ./compile.sh
//go:embed kernels.ptx
var ptx string

var kernelNames = []string{"hayashiYoshida", "pearson", "transpose", "group", "information16", "information32", "rank", "tally", "gather"}

// leastMajor is the compute capability that compile.sh aims at.
const leastMajor = 7

// ErrAbsent means that the machine has no card, or no driver for one.
var ErrAbsent = errors.New("there is no GPU to use")

// Card is the pairwise.Member on the first card that the driver shows. It computes one window at a time.
type Card struct {
	// Description names the card.
	Description string

	mu      sync.Mutex
	cuda    *driver
	context handle
	kernels map[string]handle
	// err is the window's first failure, after which the calls below do nothing.
	err error
	// buffers only grow, so a steady market allocates nothing.
	buffers map[*pointer]uint64
	job     job
	// bandCells and batchPairs bound the memory for values, and for the pairs that are picked from them.
	bandCells, batchPairs int
	// computing is the time that the last window's measure took in its kernels.
	computing time.Duration
	scratch
}

// Open finds the card and compiles the kernels for it.
func Open() (*Card, error) { return openWith("libcuda.so.1") }

func openWith(library string) (*Card, error) {
	cuda, err := loadDriver(library)
	if err != nil {
		return nil, err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if s := cuda.init(0); s == noDevice {
		return nil, fmt.Errorf("%w: NVIDIA's driver finds no card", ErrAbsent)
	} else if s != 0 {
		return nil, fmt.Errorf("%w: NVIDIA's driver does not start (%w)", ErrAbsent, cuda.explain(s))
	}

	c := &Card{cuda: cuda, kernels: map[string]handle{}, buffers: map[*pointer]uint64{}, bandCells: 1 << 27, batchPairs: 1 << 18}
	var (
		device, major, minor int32
		name                 [256]byte
		module               handle
	)
	c.check(cuda.device(&device, 0))
	c.check(cuda.deviceName(&name[0], int32(len(name)-1), device))
	c.check(cuda.attribute(&major, attributeMajor, device))
	c.check(cuda.attribute(&minor, attributeMinor, device))
	if c.Description = goString(&name[0]); c.err == nil && major < leastMajor {
		return nil, fmt.Errorf("the %s has compute capability %d.%d, and the kernels need %d.0", c.Description, major, minor, leastMajor)
	}
	c.check(cuda.createContext(&c.context, 0, device))
	c.check(cuda.loadModule(&module, ptx))
	for _, name := range kernelNames {
		var kernel handle
		c.check(cuda.function(&kernel, module, name))
		c.kernels[name] = kernel
	}
	if c.err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the GPU: %w", c.err), c.Close())
	}
	return c, nil
}

// Close frees the card's memory.
func (c *Card) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.context == 0 {
		return nil
	}
	return c.cuda.explain(c.cuda.destroyContext(c.context))
}

// Name is pairwise.GPU.
func (*Card) Name() string { return pairwise.GPU }

func (c *Card) check(s status) {
	if c.err == nil {
		c.err = c.cuda.explain(s)
	}
}

// reserve makes one of the job's buffers hold so many bytes.
func (c *Card) reserve(buffer *pointer, size int) {
	if c.err != nil || c.buffers[buffer] >= uint64(size) {
		return
	}
	c.release(buffer)
	roomy := uint64(size + size/16)
	if c.check(c.cuda.allocate(buffer, roomy)); c.err == nil {
		c.buffers[buffer] = roomy
	}
}

func (c *Card) release(buffer *pointer) {
	if c.buffers[buffer] > 0 {
		c.check(c.cuda.free(*buffer))
		delete(c.buffers, buffer)
	}
}

func extent[T any](s []T) (unsafe.Pointer, uint64) {
	return unsafe.Pointer(unsafe.SliceData(s)), uint64(len(s)) * uint64(unsafe.Sizeof(s[0]))
}

func upload[T any](c *Card, buffer *pointer, data []T) {
	from, size := extent(data)
	if c.reserve(buffer, int(size)); c.err == nil {
		c.check(c.cuda.copyIn(*buffer, from, size))
	}
}

// download waits for the kernels before it. After a failure it gives zeros.
func download[T any](c *Card, data []T, buffer pointer) {
	if to, size := extent(data); c.err == nil {
		c.check(c.cuda.copyOut(to, buffer, size))
	}
	if c.err != nil {
		clear(data)
	}
}

// grid is the shape of a launch: blocks across and down, and each one's threads and bytes of dynamic shared memory.
type grid struct{ across, down, threads, shared int }

func (c *Card) run(kernel string, g grid) {
	if argument := unsafe.Pointer(&c.job); c.err == nil {
		c.check(c.cuda.launch(c.kernels[kernel], uint32(g.across), uint32(g.down), 1, uint32(g.threads), 1, 1, uint32(g.shared), 0, &argument, 0))
	}
}

// timed runs a kernel of the measure itself to its end.
func (c *Card) timed(kernel string, g grid) {
	began := time.Now()
	c.run(kernel, g)
	c.check(c.cuda.synchronize())
	c.computing += time.Since(began)
}
