#include "go_asm.h"
#include "textflag.h"

// DIGITS counts the digits at an offset of the data, or gives 32 for more than 15. It leaves them in X0.
// The addition takes the digits to the ten least signed bytes.
#define DIGITS(at, count) \
	VMOVDQU   (SI)(at*1), X0; \
	VPADDB    X0, X7, X1;     \
	VPCMPGTB  X8, X1, X1;     \
	VPMOVMSKB X1, count;      \
	TZCNTL    count, count

// GUESS replaces a count with the stride's, if they are equal. That changes nothing, but the processor
// will predict it and go on to the next value, some 20 cycles before the count is known.
#define GUESS(count, usual) \
	CMPQ count, usual(BX); \
	JEQ  3(PC);            \
	MOVQ $-1, usual(BX);   \
	JMP  2(PC);            \
	MOVQ usual(BX), count

// NUMBER moves those digits to the end of X0, and joins them into pairs, fours, eights and one number.
#define NUMBER(count, number) \
	VPSUBB     X9, X0, X0;             \
	VPSHUFB    (R12)(count*1), X0, X0; \
	VPMADDUBSW X10, X0, X0;            \
	VPMADDWD   X11, X0, X0;            \
	VPACKUSDW  X0, X0, X0;             \
	VPMADDWD   X12, X0, X0;            \
	VMOVD      X0, number;             \
	VPEXTRD    $1, X0, R14;            \
	IMULQ      $100000000, number;     \
	ADDQ       R14, number

// func takeStrides(strides []stride, data string, i int, values *event.Value) (left, end int)
//
// BX is the stride and R8 the number left. SI is the data and R9 its length. AX is the offset, which is
// never past that. A value that has been read ends at DX, and has the pointer R11 and the bits R10.
TEXT ·takeStrides(SB), NOSPLIT, $0-72
	MOVQ         strides_base+0(FP), BX
	MOVQ         strides_len+8(FP), R8
	MOVQ         data_base+24(FP), SI
	MOVQ         data_len+32(FP), R9
	MOVQ         i+40(FP), AX
	MOVQ         values+48(FP), DI
	LEAQ         rightAligned<>(SB), R12
	LEAQ         ·powersOfTen(SB), R13
	VPBROADCASTD repeated<>+0(SB), Y4
	VPBROADCASTD repeated<>+4(SB), Y5
	VPBROADCASTD repeated<>+8(SB), Y6
	VPBROADCASTD repeated<>+12(SB), X7
	VPBROADCASTD repeated<>+16(SB), X8
	VPBROADCASTD repeated<>+20(SB), X9
	VPBROADCASTD repeated<>+24(SB), X10
	VPBROADCASTD repeated<>+28(SB), X11
	VPBROADCASTD repeated<>+32(SB), X12

lead:
	// Records lie end to end, and often another core has read them in.
	PREFETCHT0 1024(SI)(AX*1)

	VMOVDQU   (SI)(AX*1), Y0
	VPCMPEQB  stride_lead(BX), Y0, Y0
	VPMOVMSKB Y0, CX
	ANDNL     stride_mask(BX), CX, CX
	JNZ       differs
	ADDQ      stride_length(BX), AX
	CMPQ      AX, R9
	JGT       differs
	MOVQ      stride_zero(BX), R11
	CMPB      stride_sort(BX), $const_plainText
	JEQ       text
	JHI       rarer

	DIGITS(AX, CX)
	GUESS(CX, stride_usual)
	LEAQ -1(CX), R15
	CMPQ R15, stride_digits(BX)
	JCC  stop
	NUMBER(CX, R10)
	LEAQ (AX)(CX*1), DX

	// A number that is less than 10^(digits-1) begins with a 0, which JSON allows only alone.
	MOVQ R10, CX
	ORQ  $1, CX
	CMPQ CX, (R13)(R15*8)
	JCS  stop

follower:
	MOVB (SI)(DX*1), CX
	CMPB CX, stride_after(BX)
	JNE  stop

store:
	CMPQ DX, R9
	JGE  stop
	MOVQ DX, AX
	MOVQ stride_slot(BX), CX
	SHLQ $4, CX
	JMI  next
	MOVQ R11, 0(DI)(CX*1)
	MOVQ R10, 8(DI)(CX*1)

next:
	ADDQ $stride__size, BX
	DECQ R8
	JNZ  lead

stop:
	MOVQ R8, left+56(FP)
	MOVQ AX, end+64(FP)
	VZEROUPPER
	RET

differs:
	MOVQ $const_failed, AX
	JMP  stop

text:
	CMPB (SI)(AX*1), $'"'
	JNE  stop
	LEAQ 1(AX), DX

chunk:
	// As signed bytes, control characters and all that is not ASCII are less than a space.
	VMOVDQU   (SI)(DX*1), Y0
	VPCMPEQB  Y0, Y4, Y1
	VPCMPEQB  Y0, Y5, Y2
	VPCMPGTB  Y0, Y6, Y3
	VPOR      Y1, Y2, Y1
	VPOR      Y1, Y3, Y1
	VPMOVMSKB Y1, CX
	TZCNTL    CX, CX
	JCC       textEnd
	ADDQ      $32, DX
	CMPQ      DX, R9
	JLT       chunk
	JMP       stop

textEnd:
	LEAQ -1(DX)(CX*1), R10
	SUBQ AX, R10
	GUESS(R10, stride_usual)
	LEAQ 2(AX)(R10*1), DX
	CMPB -1(SI)(DX*1), $'"'
	JNE  stop
	LEAQ 1(SI)(AX*1), R11
	ORQ  stride_zero+8(BX), R10
	JMP  store

rarer:
	CMPB stride_sort(BX), $const_fraction
	JCS  next
	JEQ  signed
	CMPB stride_sort(BX), $const_boolean
	JNE  stop
	MOVL $1, R10
	LEAQ 4(AX), DX
	CMPL (SI)(AX*1), $0x65757274 // true
	JEQ  store
	XORL R10, R10
	INCQ DX
	CMPL (SI)(AX*1), $0x736c6166 // fals
	JNE  stop
	CMPB 4(SI)(AX*1), $'e'
	JEQ  store
	JMP  stop

	// As in plainDouble, there are up to 15 digits, so both terms of the division are exact.
signed:
	MOVQ AX, DX
	CMPB (SI)(AX*1), $'-'
	JNE  whole
	INCQ DX

whole:
	DIGITS(DX, R15)
	GUESS(R15, stride_usual)
	LEAQ -1(R15), CX
	CMPQ CX, $15
	JCC  stop
	NUMBER(R15, R10)
	ADDQ R15, DX
	MOVQ R10, R14
	ORQ  $1, R14
	CMPQ R14, (R13)(CX*8)
	JCS  stop
	XORL CX, CX
	CMPB (SI)(DX*1), $'.'
	JNE  divide

	INCQ  DX
	DIGITS(DX, CX)
	GUESS(CX, stride_usualDecimals)
	ADDQ  CX, R15
	CMPQ  R15, $15
	JHI   stop
	TESTQ CX, CX
	JEQ   stop
	NUMBER(CX, R15)
	IMULQ (R13)(CX*8), R10
	ADDQ  R15, R10
	ADDQ  CX, DX

divide:
	LEAQ       ·exactPowers(SB), R15
	VCVTSI2SDQ R10, X9, X0
	VDIVSD     (R15)(CX*8), X0, X0
	VMOVQ      X0, R10
	CMPB       (SI)(AX*1), $'-'
	JNE        follower
	BTSQ       $63, R10
	JMP        follower

DATA repeated<>+0(SB)/4, $0x22222222  // a quote
DATA repeated<>+4(SB)/4, $0x5c5c5c5c  // a backslash
DATA repeated<>+8(SB)/4, $0x20202020  // a space
DATA repeated<>+12(SB)/4, $0x50505050 // 0x80 - '0'
DATA repeated<>+16(SB)/4, $0x89898989 // 0x80 + 9
DATA repeated<>+20(SB)/4, $0x30303030 // '0'
DATA repeated<>+24(SB)/4, $0x010a010a // 10 and 1
DATA repeated<>+28(SB)/4, $0x00010064 // 100 and 1
DATA repeated<>+32(SB)/4, $0x00012710 // 10000 and 1
GLOBL repeated<>(SB), RODATA|NOPTR, $36

// From its nth byte on, this is the shuffle that moves n bytes to the end and clears the rest.
DATA rightAligned<>+0(SB)/8, $0x8080808080808080
DATA rightAligned<>+8(SB)/8, $0x8080808080808080
DATA rightAligned<>+16(SB)/8, $0x0706050403020100
DATA rightAligned<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL rightAligned<>(SB), RODATA|NOPTR, $32
