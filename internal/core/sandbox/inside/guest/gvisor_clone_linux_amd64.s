#include "go_asm.h"
#include "textflag.h"

#define SYS_clone      56
#define SYS_exit_group 231

// func clone(flags uintptr, first *step) int64
TEXT ·clone(SB),NOSPLIT|NOFRAME,$0-24
	MOVQ	first+8(FP), BX
	MOVQ	flags+0(FP), DI
	XORL	SI, SI
	XORL	DX, DX
	XORL	R10, R10
	XORL	R8, R8
	XORL	R9, R9
	MOVL	$SYS_clone, AX
	SYSCALL
	TESTQ	AX, AX
	JZ	child
	MOVQ	AX, ret+16(FP)
	RET

child:
	MOVQ	step_number(BX), AX
	MOVQ	step_args+0(BX), DI
	MOVQ	step_args+8(BX), SI
	MOVQ	step_args+16(BX), DX
	MOVQ	step_args+24(BX), R10
	SYSCALL
	MOVQ	AX, step_result(BX)
	ADDQ	$step__size, BX
	TESTQ	AX, AX
	JGE	child

exit:
	MOVL	$const_exitCannotRun, DI
	MOVL	$SYS_exit_group, AX
	SYSCALL
	JMP	exit
