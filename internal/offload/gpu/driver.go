package gpu

import (
	"fmt"
	"unsafe"

	"github.com/portent-cep/portent/internal/offload"
)

type (
	// status is a CUresult.
	status int32
	// handle is a context, a module or a function.
	handle uintptr
	// pointer is an address in the card's memory.
	pointer uint64
)

const (
	outOfMemory status = 2
	noDevice    status = 100

	attributeMajor = 75
	attributeMinor = 76
)

// driver has the few calls of CUDA's driver API that are needed.
type driver struct {
	init           func(flags uint32) status
	errorString    func(s status, text **byte) status
	device         func(device *int32, ordinal int32) status
	deviceName     func(name *byte, size, device int32) status
	attribute      func(value *int32, attribute, device int32) status
	createContext  func(context *handle, flags uint32, device int32) status
	destroyContext func(context handle) status
	useContext     func(context handle) status
	synchronize    func() status
	loadModule     func(module *handle, ptx string) status
	function       func(function *handle, module handle, name string) status
	allocate       func(p *pointer, size uint64) status
	free           func(p pointer) status
	copyIn         func(to pointer, from unsafe.Pointer, size uint64) status
	copyOut        func(to unsafe.Pointer, from pointer, size uint64) status
	launch         func(function handle, gridX, gridY, gridZ, blockX, blockY, blockZ, shared uint32, stream handle, arguments *unsafe.Pointer, extra uintptr) status
}

func (d *driver) symbols() map[string]any {
	return map[string]any{
		"cuInit": &d.init, "cuGetErrorString": &d.errorString,
		"cuDeviceGet": &d.device, "cuDeviceGetName": &d.deviceName, "cuDeviceGetAttribute": &d.attribute,
		"cuCtxCreate_v2": &d.createContext, "cuCtxDestroy_v2": &d.destroyContext, "cuCtxSetCurrent": &d.useContext, "cuCtxSynchronize": &d.synchronize,
		"cuModuleLoadData": &d.loadModule, "cuModuleGetFunction": &d.function, "cuLaunchKernel": &d.launch,
		"cuMemAlloc_v2": &d.allocate, "cuMemFree_v2": &d.free, "cuMemcpyHtoD_v2": &d.copyIn, "cuMemcpyDtoH_v2": &d.copyOut,
	}
}

// fault is a call's failure.
type fault struct {
	status
	text string
}

func (f fault) Error() string { return fmt.Sprintf("CUDA error %d: %s", f.status, f.text) }

// Is holds the device broken by all but a lack of memory, because most errors of CUDA stay with the process.
func (f fault) Is(target error) bool { return target == offload.ErrBroken && f.status != outOfMemory }

func (d *driver) explain(s status) error {
	if s == 0 {
		return nil
	}
	var text *byte
	if d.errorString(s, &text) != 0 {
		return fault{s, "unknown"}
	}
	return fault{s, goString(text)}
}

func goString(text *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
