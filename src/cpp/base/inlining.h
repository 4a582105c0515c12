#pragma once

// For the few loops that run once per tensor or op. FlatBuffers' accessors and verifier are many
// tiny functions, which compilers stop inlining in a large translation unit.
#if defined(__GNUC__) && !defined(TFA_SANITIZE)
#define TFA_INLINE_CALLEES [[gnu::flatten]]
#define TFA_RARELY_CALLED [[gnu::noinline, gnu::cold]]
#else
#define TFA_INLINE_CALLEES
#define TFA_RARELY_CALLED
#endif
