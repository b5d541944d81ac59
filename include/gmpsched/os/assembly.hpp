// Wraps a top-level assembly function so that a header can define it.
#pragma once

#if !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "gmpsched runs on Linux, on x86-64 and aarch64"
#endif

// The comdat group merges the copies from several objects. `.ifndef` does the same under LTO, which
// joins them into one assembly file. Assembly text must be a literal, hence the macro.
// clang-format off
#define GMPSCHED_ASSEMBLY_FUNCTION(name, body)                             \
  asm(".ifndef " name "\n"                                                 \
      ".pushsection .text." name ",\"axG\",%progbits," name ",comdat\n"    \
      ".weak " name "\n"                                                   \
      ".hidden " name "\n"                                                 \
      ".type " name ",%function\n"                                         \
      ".p2align 4\n"                                                       \
      name ":\n"                                                           \
      ".cfi_startproc\n"                                                   \
      body                                                                 \
      ".cfi_endproc\n"                                                     \
      ".size " name ",.-" name "\n"                                        \
      ".popsection\n"                                                      \
      ".endif\n")
// clang-format on
