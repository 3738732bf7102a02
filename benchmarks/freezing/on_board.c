/* Answers the file "rows". Prints the deepest stack, and the instructions taken. */
#include <stdint.h>
#include <stdio.h>

#include "answer.h"

#define PAINT 0xA5C3E187u
#define PAINTED_WORDS 65536
#define TIMER ((volatile uint32_t *)0x40000000) /* control, value, reload; it counts down */
#define NANOSECONDS_A_TICK 40

int main(void) {
    static double x[task_COLUMNS], out[task_OUTPUTS];
    FILE *rows = fopen("rows", "rb"), *answers = fopen("answers", "wb");
    volatile uint32_t *top;
    double ticks = 0;
    int depth;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (depth = 1; depth <= PAINTED_WORDS; depth++) top[-depth] = PAINT;
    TIMER[1] = TIMER[2] = UINT32_MAX;
    TIMER[0] = 1;
    while (fread(x, sizeof x, 1, rows)) {
        uint32_t before = TIMER[1];
        answer(x, out);
        ticks += before - TIMER[1];
        fwrite(out, sizeof out, 1, answers);
    }
    for (depth = PAINTED_WORDS; top[-depth] == PAINT; depth--) {}
    printf("%d %.0f\n", 4 * depth, ticks * NANOSECONDS_A_TICK);
    return fclose(answers);
}
