/* A step of gravity between all pairs of bodies. A row of `bodies` is x, y, z and the mass. Each group takes
 * the bodies through shared memory, a tile at a time. */
#include <kiln.h>
#include <math.h>
#include <stdio.h>

#define BODIES_IN_TILE 128
#define SOFTENING 0.01F

/* clang-format off */
KILN_KERNELS(gravity,
    typedef struct { float x, y, z, mass; } body;

    static body body_in(const float row[4]) { return (body){row[0], row[1], row[2], row[3]}; }

    static void nbody(long n, const float bodies[n][4], float velocities[n][3], float dt) {
        KILN_SHARED body tile[BODIES_IN_TILE];
        long i = kiln_global_id(0), t = kiln_local_id(0);
        body own = i < n ? body_in(bodies[i]) : (body){0};
        float ax = 0, ay = 0, az = 0;
        for (long start = 0; start < n; start += BODIES_IN_TILE) {
            tile[t] = start + t < n ? body_in(bodies[start + t]) : (body){0};
            kiln_barrier();
            for (int j = 0; j < BODIES_IN_TILE; j++) {
                float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
                float square = dx * dx + dy * dy + dz * dz + SOFTENING;
                float pull = tile[j].mass / (square * sqrtf(square));
                ax += dx * pull, ay += dy * pull, az += dz * pull;
            }
            kiln_barrier();
        }
        if (i < n) velocities[i][0] += dt * ax, velocities[i][1] += dt * ay, velocities[i][2] += dt * az;
    })
/* clang-format on */

int main(void) {
    KILN_SCOPE;
    enum { N = 300 };
    const float dt = 1e-3F;
    kiln_rng rng = kiln_rng_seed(1);
    kiln_array *bodies = kiln_random_uniform(&rng, KILN_SHAPE(N, 4), KILN_F32);
    kiln_array *velocities = kiln_zeros(KILN_SHAPE(N, 3), KILN_F32);

    kiln_array *expected = kiln_expr("d = bodies[:, :3] - bodies[:, None, :3];"
                                     "square = sum(d * d, axis=2, keepdims=True) + $3;"
                                     "dt * sum(d * bodies[:, 3:] / square ** 1.5, axis=1)",
                                     bodies, dt, SOFTENING);
    double error;
    if (kiln_launch(gravity, "nbody", kiln_grouped(KILN_GRID(N), KILN_GRID(BODIES_IN_TILE)), bodies,
                    velocities, dt) ||
        kiln_get_f64(kiln_expr("max(abs(velocities - expected))", velocities, expected), &error)) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    printf("the velocities differ from the formula in arrays by at most %.1e\n", error);
    return error < 1e-5 ? 0 : 1;
}
