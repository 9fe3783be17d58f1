#include "textflag.h"

// func repeatMove(to, from *[1024]uint64, bytes int)
TEXT ·repeatMove(SB), NOSPLIT, $0-24
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ bytes+16(FP), CX
	REP; MOVSB
	RET
