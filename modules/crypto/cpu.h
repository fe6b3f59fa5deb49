/* Chooses kernels from the compiler's own macros, so that every build system gets them. */
#ifndef ETCH_CRYPTO_CPU_H
#define ETCH_CRYPTO_CPU_H

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define CPU_CORTEX_M 1
#else
#define CPU_CORTEX_M 0
#endif

/* The M3's long multiplies end early on small operands. The M0 and M23 call a library for them. */
#if CPU_CORTEX_M && (defined(__ARM_ARCH_7M__) || !defined(__thumb2__))
#define CPU_SHORT_MULTIPLY 1
#else
#define CPU_SHORT_MULTIPLY 0
#endif

#if CPU_CORTEX_M && defined(__thumb2__) && defined(__ARMEL__) &&                                   \
	!defined(CONFIG_ETCH_CRYPTO_PORTABLE)
#define KERNEL_THUMB2 1
#else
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

#define KERNEL_M3 (KERNEL_THUMB2 && CPU_SHORT_MULTIPLY)

/* For short, hot loops, which -O2 and -Os would leave rolled. */
#if defined(CONFIG_ETCH_CRYPTO_SMALL) || defined(__clang__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 25")
#endif

#define INLINE    static inline __attribute__((always_inline))
#define OWN_FRAME __attribute__((noinline))

#endif
