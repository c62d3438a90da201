/* Kernels whose derivatives are tested, in test_kernel_derivatives.py and in tests/kernel. */
/* clang-format off */
void square(long n, double a[n]) { long i = kiln_global_id(0); if (i < n) a[i] *= a[i]; }
void exponential(long n, double a[n]) { long i = kiln_global_id(0); if (i < n) a[i] = exp(a[i]); }
void cosine(long n, double a[n]) { long i = kiln_global_id(0); if (i < n) a[i] = cos(a[i]); }

void dense(long n, long k, long m, const double x[n][k], const double w[m][k], const double bias[m], double y[n][m]) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    for (long j = 0; j < m; j++) {
        double sum = bias[j];
        for (long t = 0; t < k; t++) sum += w[j][t] * x[i][t];
        y[i][j] = tanh(sum);
    }
}

void matmul(long n, long k, long m, const double a[n][k], const double b[k][m], double c[n][m]) {
    KILN_SHARED double a_tile[8][8], b_tile[8][8];
    long i = kiln_global_id(0), j = kiln_global_id(1), y = kiln_local_id(0), x = kiln_local_id(1);
    double sum = 0;
    for (long start = 0; start < k; start += 8) {
        a_tile[y][x] = i < n && start + x < k ? a[i][start + x] : 0;
        b_tile[y][x] = start + y < k && j < m ? b[start + y][j] : 0;
        kiln_barrier();
        for (int t = 0; t < 8; t++) sum += a_tile[y][t] * b_tile[t][x];
        kiln_barrier();
    }
    if (i < n && j < m) c[i][j] = sum;
}

void newton(long n, double a[n]) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    double root = a[i] + 1;
    while (fabs(root * root - a[i]) > 1e-14 * a[i]) root = (root + a[i] / root) / 2;
    a[i] = root;
}

void stencil(long n, long m, const double u[n][m], double next[n][m], double rate) {
    long i = kiln_global_id(0), j = kiln_global_id(1);
    if (i < 1 || j < 1 || i >= n - 1 || j >= m - 1) return;
    next[i][j] = u[i][j] + rate * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] * u[i][j + 1] - 4 * u[i][j]);
}

void shifted(long n, const double u[n + 5], double next[n]) {
    long i = kiln_global_id(0);
    if (i < n) next[i] += i % 3 ? u[i] * u[i + 5] : sin(u[i + 2]);
}

void grid_stride(long n, double a[n]) {
    for (long i = kiln_global_id(0); i < n; i += kiln_group_count(0) * kiln_group_size(0)) a[i] = sin(a[i]) * a[i];
}

void recurrence(long n, long m, double a[n][m]) {
    long i = kiln_global_id(0);
    if (i < n) for (long j = 1; j < m; j++) a[i][j] = sin(a[i][j] * a[i][j - 1]);
}

static double clipped(double x, double limit) {
    for (int k = 0; k < 100; k++) {
        if (x < limit) return x * x;
        x = x * 0.7;
    }
    return 0;
}
KILN_OUT_OF_LINE static double apart(double x) { return x > 1 ? log(x) : x * x * x; }

void jumps(long n, long m, const double x[n][m], double y[n]) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    double p = 1;
    for (long j = 0; j < m; j++) {
        if (x[i][j] < 0.7) continue;
        if (x[i][j] > 1.45) break;
        switch (j % 3) {
        case 0: p *= clipped(x[i][j], 0.6);
        case 1: p += apart(p * x[i][j]); break;
        default: if (p > 2) { y[i] *= p; return; }
        }
        do p = sqrt(p * x[i][j] + 0.1); while (p > 1.6);
    }
    y[i] = p * y[i];
}

void private_array(long n, long m, const double x[n][m], double y[n]) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    double bins[200] = {0};
    for (long j = 0; j < m; j++) bins[(i + j * j) % 5] = bins[j % 5] * x[i][j] + x[i][j];
    y[i] = bins[i % 5] * bins[(i + 1) % 5];
}

void tree_product(long n, long groups, const double x[n], double y[groups]) {
    double *part = kiln_dynamic_shared();
    long t = kiln_local_id(0), i = kiln_global_id(0);
    part[t] = i < n ? x[i] : 1;
    for (long half = kiln_group_size(0) / 2; half > 0; half /= 2) {
        kiln_barrier();
        if (t >= half) return;
        part[t] *= part[t + half];
    }
    y[kiln_group_id(0)] = part[0];
}

void relax_together(long n, double a[n]) {
    KILN_SHARED double row[64];
    long t = kiln_local_id(0), i = kiln_global_id(0);
    if (i >= n) return;
    double value = a[i];
    for (long turn = 0; turn < 2 + kiln_group_id(0); turn++) {
        row[t] = value;
        kiln_barrier();
        value = sin(value * row[t / 2]);
        if (turn == 1 && t > 40) { a[i] = value; return; }
        kiln_barrier();
    }
    a[i] = value;
}

void shuffles(long n, double a[n]) {
    long i = kiln_global_id(0);
    double x = i < n ? a[i] : 1;
    int lane = kiln_lane_id();
    x = kiln_shuffle_xor(x, 1) * x + kiln_shuffle_up(x, 3) * kiln_shuffle_down(x, 2);
    x = sin(x) * kiln_shuffle(x, lane * lane % 7) + kiln_shuffle_down(x, lane % 4);
    if (i < n) a[i] = x;
}

void normalise(long n, double a[n]) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    double e = exp(a[i] - kiln_subgroup_max(a[i]) / 2);
    a[i] = e / kiln_subgroup_sum(e);
}

typedef struct { double value; int place; } entry;
void largest(long n, long groups, const double x[n], double y[groups]) {
    KILN_SHARED entry best[32];
    int t = kiln_local_id(0);
    best[t] = (entry){x[kiln_global_id(0)], t};
    for (long half = kiln_group_size(0) / 2; half; half /= 2) {
        kiln_barrier();
        if (t < half && best[t + half].value > best[t].value) best[t] = best[t + half];
    }
    if (t == 0) y[kiln_group_id(0)] = best[0].value * x[best[0].place];
}

void scatter(long n, long m, const double x[n], double bins[m]) {
    KILN_SHARED double own[4];
    long i = kiln_global_id(0), t = kiln_local_id(0);
    if (t < 4) own[t] = 0;
    kiln_barrier();
    if (i < n) kiln_atomic_add(&own[i % 4], x[i] * x[i]);
    if (i < n) kiln_atomic_add(&bins[i % m], sin(x[i]));
    kiln_barrier();
    if (t < 4) kiln_atomic_add(&bins[t], own[t] * own[t]);
}

void same_store(long n, const double x[n], double y[n]) { y[kiln_global_id(0) % n] = x[kiln_global_id(0) % n] * x[0]; }

typedef struct { double x, y, mass; } body;
void waves(long n, long m, const body from[n + 1][m + 1], body to[n][m], double energy[n][m]) {
    int i = kiln_global_id(0), j = kiln_global_id(1);
    body own = from[i][j], next = from[i + 1][j + 1];
    if (i % 2) to[i][j] = (body){own.y * next.x, to[i][j].x * next.mass, own.mass};
    else to[i][j].x = j ? from[i][j - 1].x * own.mass : 0;
    kiln_atomic_add(&energy[0][j % 3], next.y * own.x);
}

void bodies(long n, const body from[n], body to[n]) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    body own = from[i];
    for (long j = 0; j < n; j++) own.x += from[j].mass / hypot(from[j].x - from[i].x + 3, from[j].y - own.y);
    to[i] = own;
}

void complex_numbers(long n, double _Complex z[n], const double r[n], double _Complex c) {
    long i = kiln_global_id(0);
    if (i < n) z[i] = cexp(z[i] * c) / (conj(z[i]) + r[i]) + cpow(z[i], c) * cabs(z[i]) + csqrt(z[i]);
}

void pointers(long n, const double *x, double *y, long m) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    double *out = y + 2 * i;
    for (const double *p = x + i; p < x + i + m; p++) out[0] = out[0] * *p + out[1];
}

void prints(long n, double a[n]) {
    long i = kiln_global_id(0);
    if (i < n && a[i] > 100) printf("%g\n", a[i]);
    if (i < n) a[i] = signbit(a[i]) ? 0 : ldexp(a[i], 3) * a[i];
}

void halves(long n, const _Float16 x[n], _Float16 y[n]) {
    KILN_SHARED _Float16 staged[256];
    long i = kiln_global_id(0), t = kiln_local_id(0);
    staged[t] = i < n ? x[i] : 0;
    kiln_barrier();
    if (i < n) y[i] = staged[t ^ 1] * x[0];
}

void guarded(long n, double a[n]) {
    long i = kiln_global_id(0);
    if (i >= n) return;
    double root = sqrt(a[i]), logarithm = log(a[i]);
    a[i] = a[i] > 0 ? root * logarithm : 2 * a[i];
}

void logistic(long n, double a[n], long turns) {
    long i = kiln_global_id(0);
    if (i < n) for (long k = 0; k < turns; k++) a[i] += a[i] * (1 - a[i]) / turns;
}

/* A turn after the last would have a stride of 0. */
void levels(long n, const double lowest[1], double a[n]) {
    KILN_SHARED double row[32];
    long i = kiln_global_id(0);
    if (i >= n) return;
    for (long stride = n / 8; stride > (long)(lowest[0] / 9); stride /= 2)
        for (long j = 0; j < n / 8; j += stride) {
            row[i] = a[i];
            kiln_barrier();
            a[i] = sin(a[i] + row[i / 2]);
            kiln_barrier();
        }
}

/* The threads that have returned do not count the rounds. */
void counted_rounds(long n, double a[n]) {
    KILN_SHARED double row[64];
    long i = kiln_global_id(0), rounds = 0;
    if (i >= n) return;
    while (1L << rounds < n) rounds++;
    for (long round = 0; round < rounds; round++) {
        row[i] = a[i];
        kiln_barrier();
        if (i >= 1L << round) a[i] *= row[i - (1L << round)];
        kiln_barrier();
    }
}

void largest_of_carved(long n, double a[n]) {
    double *best = kiln_dynamic_shared();
    int *place = (int *)(best + n), t = kiln_local_id(0);
    best[t] = a[t], place[t] = t;
    for (long half = n / 2; half; half /= 2) {
        kiln_barrier();
        if (t < half && best[t + half] > best[t]) best[t] = best[t + half], place[t] = place[t + half];
    }
    kiln_barrier();
    if (t != place[0]) a[t] *= best[0];
}
