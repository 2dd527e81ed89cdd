#include "textflag.h"

// func skipPlainBlocks(s string, i int) int
TEXT ·skipPlainBlocks(SB), NOSPLIT, $0-32
	MOVQ  s_base+0(FP), SI
	MOVQ  s_len+8(FP), DX
	MOVQ  i+16(FP), AX
	SUBQ  $16, DX
	MOVOU quotes<>(SB), X3
	MOVOU backslashes<>(SB), X4

block:
	CMPQ AX, DX
	JGT  done

	// As signed bytes, control characters and all that is not ASCII are less than a space.
	MOVOU    (SI)(AX*1), X0
	MOVOU    spaces<>(SB), X2
	PCMPGTB  X0, X2
	MOVO     X0, X1
	PCMPEQB  X3, X0
	PCMPEQB  X4, X1
	POR      X1, X0
	POR      X2, X0
	PMOVMSKB X0, BX
	ADDQ     $16, AX
	BSFL     BX, BX
	JEQ      block
	LEAQ     -16(AX)(BX*1), AX

done:
	MOVQ AX, ret+24(FP)
	RET

DATA quotes<>+0(SB)/8, $0x2222222222222222
DATA quotes<>+8(SB)/8, $0x2222222222222222
GLOBL quotes<>(SB), RODATA|NOPTR, $16

DATA backslashes<>+0(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA backslashes<>+8(SB)/8, $0x5c5c5c5c5c5c5c5c
GLOBL backslashes<>(SB), RODATA|NOPTR, $16

DATA spaces<>+0(SB)/8, $0x2020202020202020
DATA spaces<>+8(SB)/8, $0x2020202020202020
GLOBL spaces<>(SB), RODATA|NOPTR, $16
