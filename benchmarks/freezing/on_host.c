/* Prints the processor's seconds for one row, in the fastest of many passes through the file "rows". */
#include <stdio.h>
#include <time.h>

#include "answer.h"

static double x[1000][task_COLUMNS], out[task_OUTPUTS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
    size_t rows = fread(x, sizeof *x, 1000, fopen("rows", "rb"));
    double best = 1e9, end = now() + 0.5;
    while (now() < end) {
        double start = now();
        for (size_t row = 0; row < rows; row++) answer(x[row], out);
        double taken = now() - start;
        best = taken < best ? taken : best;
    }
    printf("%g\n", best / rows);
    return 0;
}
