#include "go_asm.h"
#include "textflag.h"

#define SYS_clone      220
#define SYS_exit_group 94

// func clone(flags uintptr, first *step) int64
TEXT ·clone(SB),NOSPLIT|NOFRAME,$0-24
	MOVD	first+8(FP), R9
	MOVD	flags+0(FP), R0
	MOVD	ZR, R1
	MOVD	ZR, R2
	MOVD	ZR, R3
	MOVD	ZR, R4
	MOVD	ZR, R5
	MOVD	$SYS_clone, R8
	SVC
	CBZ	R0, child
	MOVD	R0, ret+16(FP)
	RET

child:
	MOVD	step_number(R9), R8
	MOVD	step_args+0(R9), R0
	MOVD	step_args+8(R9), R1
	MOVD	step_args+16(R9), R2
	MOVD	step_args+24(R9), R3
	SVC
	MOVD	R0, step_result(R9)
	ADD	$step__size, R9
	TBZ	$63, R0, child

exit:
	MOVD	$const_exitCannotRun, R0
	MOVD	$SYS_exit_group, R8
	SVC
	B	exit
