#pragma once

// For the few loops that run once per tensor or op. FlatBuffers' accessors and verifier are many
// tiny functions, which compilers stop inlining in a large translation unit.
#ifdef __GNUC__
#define TFA_INLINE_CALLEES [[gnu::flatten]]
#define TFA_RARELY_CALLED [[gnu::noinline, gnu::cold]]
#else
#define TFA_INLINE_CALLEES
#define TFA_RARELY_CALLED
#endif
