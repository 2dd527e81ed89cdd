#include "textflag.h"

// func prefetch(stretches *stretch, count int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVD stretches+0(FP), R2
	MOVD count+8(FP), R3

stretch:
	MOVD 0(R2), R0
	MOVD 8(R2), R1

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line
	PRFM (R1), PLDL1KEEP
	ADD  $16, R2
	SUB  $1, R3
	CBNZ R3, stretch
	RET
