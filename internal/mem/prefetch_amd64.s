#include "textflag.h"

// func prefetch(stretches *stretch, count int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ stretches+0(FP), SI
	MOVQ count+8(FP), CX

stretch:
	MOVQ 0(SI), AX
	MOVQ 8(SI), BX

line:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	CMPQ AX, BX
	JCS  line
	PREFETCHT0 (BX)
	ADDQ $16, SI
	DECQ CX
	JNE  stretch
	RET
