package mem

import "syscall"

// preferHugePages is only advice, so a kernel that refuses it is no error.
func preferHugePages(b []byte) { _ = syscall.Madvise(b, syscall.MADV_HUGEPAGE) }
