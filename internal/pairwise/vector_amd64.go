package pairwise

import "golang.org/x/sys/cpu"

var (
	avx512Kernels = &kernels{
		name: SIMD, instructions: "AVX-512",
		double: products[float64]{overlap64AVX512, dense64AVX512},
		single: &products[float32]{overlap32AVX512, dense32AVX512},
		narrow: &countKernels[uint8]{64, match8AVX512, tally8AVX512},
		wide:   &countKernels[uint16]{64, match16AVX512, tally16AVX512},
	}
	avx2Kernels = &kernels{
		name: SIMD, instructions: "AVX2",
		double: products[float64]{overlap64AVX2, dense64AVX2},
		single: &products[float32]{overlap32AVX2, dense32AVX2},
		narrow: &countKernels[uint8]{32, match8AVX2, tally8AVX2},
		wide:   &countKernels[uint16]{32, match16AVX2, tally16AVX2},
	}
)

func vectorKernels() (usable []*kernels) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW {
		usable = append(usable, avx512Kernels)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		usable = append(usable, avx2Kernels)
	}
	return usable
}
