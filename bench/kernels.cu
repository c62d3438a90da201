/* The kernels of examples/, line for line in CUDA C. Pointers are __restrict__, as Kiln's arrays are. */
#define KERNEL extern "C" __global__ void
#define GLOBAL_ID(axis) ((long)blockIdx.axis * blockDim.axis + threadIdx.axis)

enum { TILE = 16, BINS = 256, GROUP = 256, BODIES_IN_TILE = 128 };

KERNEL matmul(long n, long k, long m, const float *__restrict__ a, const float *__restrict__ b,
              float *__restrict__ c) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    long i = GLOBAL_ID(y), j = GLOBAL_ID(x), y = threadIdx.y, x = threadIdx.x;
    float sum = 0;
    for (long start = 0; start < k; start += TILE) {
        a_tile[y][x] = i < n && start + x < k ? a[i * k + start + x] : 0;
        b_tile[y][x] = start + y < k && j < m ? b[(start + y) * m + j] : 0;
        __syncthreads();
        for (int t = 0; t < TILE; t++) sum += a_tile[y][t] * b_tile[t][x];
        __syncthreads();
    }
    if (i < n && j < m) c[i * m + j] = sum;
}

KERNEL histogram(long n, const unsigned char *__restrict__ bytes, unsigned *__restrict__ counts) {
    __shared__ unsigned own[BINS];
    long bin = threadIdx.x, threads = (long)gridDim.x * blockDim.x;
    own[bin] = 0;
    __syncthreads();
    for (long i = GLOBAL_ID(x); i < n; i += threads) atomicAdd(&own[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[bin], own[bin]);
}

KERNEL reduction(long n, long groups, const float *__restrict__ x, float *__restrict__ sums) {
    __shared__ float part[GROUP];
    long t = threadIdx.x;
    float sum = 0;
    for (long i = GLOBAL_ID(x); i < n; i += groups * GROUP) sum += x[i];
    part[t] = sum;
    for (int half = GROUP / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) part[t] += part[t + half];
    }
    if (t == 0) sums[blockIdx.x] = part[0];
}

KERNEL stencil(long l, long m, long n, const float *__restrict__ u, float *__restrict__ next, float rate) {
    long i = GLOBAL_ID(z), j = GLOBAL_ID(y), k = GLOBAL_ID(x), at = (i * m + j) * n + k;
    if (i < 1 || j < 1 || k < 1 || i >= l - 1 || j >= m - 1 || k >= n - 1) return;
    float around = u[at - m * n] + u[at + m * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
    next[at] = u[at] + rate * (around - 6 * u[at]);
}

struct body {
    float x, y, z, mass;
};

__device__ body body_in(const float *row) { return body{row[0], row[1], row[2], row[3]}; }

KERNEL nbody(long n, const float *__restrict__ bodies, float *__restrict__ velocities, float dt) {
    __shared__ body tile[BODIES_IN_TILE];
    long i = GLOBAL_ID(x), t = threadIdx.x;
    body own = i < n ? body_in(bodies + 4 * i) : body{};
    float ax = 0, ay = 0, az = 0;
    for (long start = 0; start < n; start += BODIES_IN_TILE) {
        tile[t] = start + t < n ? body_in(bodies + 4 * (start + t)) : body{};
        __syncthreads();
        for (int j = 0; j < BODIES_IN_TILE; j++) {
            float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
            float square = dx * dx + dy * dy + dz * dz + 0.01F;
            float pull = tile[j].mass / (square * sqrtf(square));
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        __syncthreads();
    }
    if (i < n) velocities[3 * i] += dt * ax, velocities[3 * i + 1] += dt * ay, velocities[3 * i + 2] += dt * az;
}
