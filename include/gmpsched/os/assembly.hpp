// Wraps a top-level assembly function so that a header can define it.
#pragma once

#if !(defined(__linux__) || defined(__FreeBSD__) || defined(__APPLE__)) || \
    !(defined(__x86_64__) || defined(__aarch64__)) || defined(__arm64e__)
#error "gmpsched is for Linux, FreeBSD and macOS, on x86-64 and aarch64"
#endif

// The comdat group, or in Mach-O the weak definition, merges the copies from several objects.
// `.ifndef` does the same under LTO, which joins them into one assembly file.
// Assembly text must be a literal, hence the macro.
// clang-format off
#if defined(__APPLE__)
#define GMPSCHED_ASSEMBLY_FUNCTION(name, body)                             \
  asm(".ifndef _" name "\n"                                                \
      ".pushsection __TEXT,__text,regular,pure_instructions\n"             \
      ".globl _" name "\n"                                                 \
      ".weak_definition _" name "\n"                                       \
      ".private_extern _" name "\n"                                        \
      ".p2align 4\n"                                                       \
      "_" name ":\n"                                                       \
      ".cfi_startproc\n"                                                   \
      body                                                                 \
      ".cfi_endproc\n"                                                     \
      ".popsection\n"                                                      \
      ".endif\n")
#else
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
#endif
// clang-format on
