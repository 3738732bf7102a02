/* Predicts one batch's viscosity with a frozen regressor. See docs/freezing.md. */
#include <stdio.h>

#include "viscosity.h"

int main(void) {
    const double batch[viscosity_COLUMNS] = {37.8, 46, 263}; /* temperature, solids, stirring */
    double out[viscosity_OUTPUTS];
    viscosity_predict(batch, out);
    printf("viscosity %.0f, from %.0f to %.0f\n", out[0], out[1], out[2]);
    return 0;
}
