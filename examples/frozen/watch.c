/* Watches a pump with a frozen monitor, on lines of a time and five sensors. See docs/freezing.md. */
#include <stdio.h>

#include "pump.h"

static const char *const names[] = pump_COLUMN_NAMES;
static pump_memory memory;

int main(void) {
    char line[200], time[32];
    double x[pump_COLUMNS], out[pump_OUTPUTS], before = 0;
    pump_start(&memory);
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "%31[^,],%lf,%lf,%lf,%lf,%lf", time, x, x + 1, x + 2, x + 3, x + 4) != 6) continue;
        pump_update(&memory, x, out);
        if (out[0] && !before) printf("%s alarm: %s\n", time, names[(int)out[2]]);
        before = out[0];
    }
    return 0;
}
