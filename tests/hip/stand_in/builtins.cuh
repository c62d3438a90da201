/* What AMD's compiler has built in and Kiln's HIP C uses, in CUDA C. */
#define STAND_IN static __device__ __forceinline__

#define __clang_major__ 19
#ifdef HAS_BOUND_ON_REGISTERS
#define amdgpu_flat_work_group_size(least, most)
#else
#define amdgpu_flat_work_group_size(least, most) launch_bounds(most)
#endif
#define amdgpu_num_vgpr(count) maxnreg(count)
#define address_space(number)
#define __asm__(...)

/* ---- Types ---- */

template <class T, int N> struct alignas(N * sizeof(T)) vector {
    T elements[N];
    __device__ T &operator[](int i) { return elements[i]; }
    template <class = void> __device__ void operator=(const volatile vector &from) volatile {
        for (int i = 0; i < N; i++) elements[i] = from.elements[i];
    }
};
#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) (*(address) = (value))

#define _Float16 stand_in_half
struct stand_in_half {
    unsigned short bits;
    stand_in_half() = default;
    __device__ stand_in_half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
    __device__ operator float() const {
        float x;
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
        return x;
    }
};

/* ---- Arithmetic ---- */

#define __builtin_fma fma
#define __builtin_fmaf fmaf
#define __builtin_fabs fabs
#define __builtin_sqrt sqrt
#define __builtin_sqrtf sqrtf
#define __builtin_floor floor
#define __builtin_floorf floorf
#define __builtin_ceil ceil
#define __builtin_ceilf ceilf
#define __builtin_trunc trunc
#define __builtin_truncf truncf
#define __builtin_rint rint
#define __builtin_rintf rintf
#define __builtin_copysign copysign
#define __builtin_copysignf copysignf
#define __builtin_popcountll __popcll
#define __builtin_clzll __clzll

/* ptxas takes 0 <= |x| to be true even of NaN, so it must not see that this is a magnitude. */
__constant__ int all_but_sign = 0x7FFFFFFF;
#define __builtin_fabsf(x) __int_as_float(__float_as_int(x) & all_but_sign)

/* ---- Threads ---- */

#define __builtin_amdgcn_workitem_id_x() threadIdx.x
#define __builtin_amdgcn_workitem_id_y() threadIdx.y
#define __builtin_amdgcn_workitem_id_z() threadIdx.z
#define __builtin_amdgcn_workgroup_id_x() blockIdx.x
#define __builtin_amdgcn_workgroup_id_y() blockIdx.y
#define __builtin_amdgcn_workgroup_id_z() blockIdx.z
#define __builtin_amdgcn_ds_bpermute(byte, value) __shfl_sync(~0u, value, (byte) >> 2)
#define __builtin_amdgcn_uicmp(a, b, not_equal) __ballot_sync(~0u, (a) != (b))
#define __builtin_amdgcn_s_barrier __syncthreads
#define __builtin_amdgcn_wave_barrier __syncwarp

/* Those that acquire or release stand round a barrier, which in CUDA is a fence by itself. */
enum { STAND_IN_RELAXED, STAND_IN_AT_BARRIER, STAND_IN_SEQUENTIAL };
#undef __ATOMIC_RELAXED
#undef __ATOMIC_ACQUIRE
#undef __ATOMIC_RELEASE
#undef __ATOMIC_SEQ_CST
#define __ATOMIC_RELAXED STAND_IN_RELAXED
#define __ATOMIC_ACQUIRE STAND_IN_AT_BARRIER
#define __ATOMIC_RELEASE STAND_IN_AT_BARRIER
#define __ATOMIC_SEQ_CST STAND_IN_SEQUENTIAL

STAND_IN void __builtin_amdgcn_fence(int order, const char *scope) {
    if (order != STAND_IN_SEQUENTIAL) return;
    if (*scope == 'w') __threadfence_block();
    if (*scope == 'a') __threadfence();
    if (*scope == 0) __threadfence_system();
}

/* ---- Atomics. CUDA has only the extremes for signed 64-bit integers. ---- */

template <class T> STAND_IN T *as_cuda_takes(T *address) { return address; }
STAND_IN unsigned long long *as_cuda_takes(long long *address) { return (unsigned long long *)address; }

#define __hip_atomic_fetch_add(address, value, ...) atomicAdd(as_cuda_takes(address), value)
#define __hip_atomic_fetch_and(address, value, ...) atomicAnd(as_cuda_takes(address), value)
#define __hip_atomic_fetch_or(address, value, ...) atomicOr(as_cuda_takes(address), value)
#define __hip_atomic_fetch_xor(address, value, ...) atomicXor(as_cuda_takes(address), value)
#define __hip_atomic_fetch_min(address, value, ...) atomicMin(address, value)
#define __hip_atomic_fetch_max(address, value, ...) atomicMax(address, value)
#define __hip_atomic_exchange(address, value, ...) atomicExch(address, value)
#define __hip_atomic_load(address, ...) load_again(address)
#define __hip_atomic_compare_exchange_strong(address, expected, value, ...) exchange_if(address, expected, value)

template <class T> STAND_IN T load_again(const volatile T *address) { return *address; }

template <class T, class V> STAND_IN bool exchange_if(T *address, T *expected, V value) {
    T assumed = *expected;
    return (*expected = atomicCAS(address, assumed, (T)value)) == assumed;
}
