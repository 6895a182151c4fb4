/* The least start-up code for QEMU's MPS2 board. A real board has its vendor's. */
#include <stdint.h>

extern uint32_t data_source[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
int main(void);

/* Ends QEMU by semihosting. */
static _Noreturn void finish(int status) {
    register uint32_t call __asm__("r0") = 0x18, reason __asm__("r1") = status ? 0x20023 : 0x20026;
    for (;;) __asm__ volatile("bkpt 0xab" : : "r"(call), "r"(reason));
}

void abort(void) { finish(1); }

void reset(void) {
    *(volatile uint32_t *)0xe000ed88 |= 0xf << 20; /* Turn on the floating-point unit. */
    __asm__ volatile("dsb\n isb");
    for (volatile uint32_t *word = data_start, *from = data_source; word < data_end; word++) *word = *from++;
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) *word = 0;
    finish(main());
}

/* The stack, the entry, and the handlers of the two exceptions that cannot be turned off. */
__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, abort, abort}};
