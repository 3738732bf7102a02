/* Starts a program on QEMU's Cortex-M4 board, mps2-an386. A real board's SDK has a file like this. */
#include <stdint.h>

void _start(void);

static void reset(void) {
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* switches the floating-point unit on */
    __asm__ volatile("dsb; isb");
    _start();
}

__attribute__((section(".vectors"), used)) static const struct {
    uintptr_t stack;
    void (*reset)(void);
} vectors = {0x20400000, reset};
