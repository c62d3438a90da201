/* For a million random points, finds the nearest of 16 centres and the mean distance to it. The cube of
 * differences that the formula spells out is never stored. */
#include <kiln.h>
#include <stdio.h>

int main(void) {
    KILN_SCOPE;
    kiln_rng rng = kiln_rng_seed(1);
    kiln_array *points = kiln_random_normal(&rng, KILN_SHAPE(1000000, 3), KILN_F32);
    kiln_array *centres = kiln_random_normal(&rng, KILN_SHAPE(16, 3), KILN_F32);
    kiln_status status = kiln_eval(points, centres);

    kiln_array *squares = kiln_expr("sum((points[:, None] - centres) ** 2, axis=2)", points, centres);
    kiln_array *nearest = kiln_argmin(squares, KILN_AXES(1));
    kiln_array *distance = kiln_sqrt(kiln_min(squares, KILN_AXES(1)));
    double mean = 0;
    if (status || kiln_eval(nearest, distance) || kiln_print(nearest, stdout) ||
        kiln_get_f64(kiln_mean(distance, KILN_ALL_AXES), &mean)) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    kiln_stats stats = kiln_get_stats();
    printf("mean distance %.4f, on %s, in %d kernels and %.0f MB\n", mean, kiln_device_of(points),
           (int)stats.launches, (double)stats.peak_bytes / 1e6);
    return 0;
}
