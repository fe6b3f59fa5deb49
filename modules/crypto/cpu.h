/* Chooses kernels from the compiler's own macros, so that every build system gets them. */
#ifndef ETCH_CRYPTO_CPU_H
#define ETCH_CRYPTO_CPU_H

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define CPU_CORTEX_M 1
#else
#define CPU_CORTEX_M 0
#endif

#if defined(__riscv) && __riscv_xlen == 32 && !defined(__riscv_32e)
#define CPU_RV32 1
#else
#define CPU_RV32 0
#endif

/* The M3's long multiplies end early on small operands. The M0 and M23 call a library for them. */
#if CPU_CORTEX_M && (defined(__ARM_ARCH_7M__) || !defined(__thumb2__))
#define CPU_SHORT_MULTIPLY 1
#else
#define CPU_SHORT_MULTIPLY 0
#endif

#if !CPU_CORTEX_M || !defined(__ARMEL__) || defined(CONFIG_ETCH_CRYPTO_PORTABLE)
#define KERNEL_THUMB1 0
#define KERNEL_THUMB2 0
#elif defined(__thumb2__)
#define KERNEL_THUMB1 0
#define KERNEL_THUMB2 1
#else
#define KERNEL_THUMB1 1
#define KERNEL_THUMB2 0
#endif

#if KERNEL_THUMB2 && defined(__ARM_FEATURE_DSP)
#define KERNEL_UMAAL 1
#else
#define KERNEL_UMAAL 0
#endif

#if KERNEL_THUMB2 && defined(__ARM_FEATURE_UNALIGNED)
#define KERNEL_SHA256 1
#else
#define KERNEL_SHA256 0
#endif

#define KERNEL_FIELD (KERNEL_THUMB1 || KERNEL_THUMB2)
#define KERNEL_UMLAL (KERNEL_THUMB2 && !KERNEL_UMAAL)
#define KERNEL_M3    (KERNEL_THUMB2 && CPU_SHORT_MULTIPLY)

/* Fused sums, and sums of public numbers, which buy speed with flash. */
#if KERNEL_THUMB2 && !defined(CONFIG_ETCH_CRYPTO_SMALL)
#define KERNEL_MORE_SUMS 1
#else
#define KERNEL_MORE_SUMS 0
#endif

/* For short, hot loops, which -O2 and -Os would leave rolled. */
#if defined(CONFIG_ETCH_CRYPTO_SMALL) || defined(__clang__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 25")
#endif

/* For the outer loop of a product, where each step is a few instructions. */
#if CPU_SHORT_MULTIPLY
#define ROWS_UNROLLED
#else
#define ROWS_UNROLLED UNROLLED
#endif

#define INLINE    static inline __attribute__((always_inline))
#define OWN_FRAME __attribute__((noinline))

#endif
