# A multiboot kernel that takes the CMOS clock's interrupts as FreeBSD does. Its loop
# has 900 cheap instructions with %ebp = 1, and then 100 that are slow to emulate with %ebp = 2.
	.globl _start
	.long 0x1badb002, 0, -0x1badb002
	.macro port at, value
	mov $\value, %al; out %al, $\at
	.endm
_start:
	mov $stack, %esp
	lgdt gdt
	ljmp $8, $1f
1:	mov $tick, %eax
	mov %ax, idt + 8 * 0x28
	movl $0x8e000008, idt + 8 * 0x28 + 2
	shr $16, %eax
	mov %ax, idt + 8 * 0x28 + 6
	lidt idtr
	port 0x20, 0x11; port 0x21, 0x20; port 0x21, 4; port 0x21, 3; port 0x21, 0xfb
	port 0xa0, 0x11; port 0xa1, 0x28; port 0xa1, 2; port 0xa1, 3; port 0xa1, 0xfe
	port 0x70, 0x0b; port 0x71, 0x42
	mov $0x3f8, %dx
	mov $'\n', %al; out %al, %dx
	sti
turn:	mov $1, %ebp
	.rept 899
	nop
	.endr
	mov $2, %ebp
	.rept 98
	in $0x80, %al
	.endr
	jmp turn

tick:	push %eax
	port 0x70, 0x0c
	in $0x71, %al
	pop %eax
	iret

gdt:	.word 15
	.long gdt
	.word 0
	.quad 0x00cf9a000000ffff
idtr:	.word 8 * 0x29 - 1
	.long idt
idt:	.fill 8 * 0x29 + 64
stack:
