#pragma once

// Uses each part of the library, and names on stderr any that fails. The C name is for dlsym.
extern "C" [[gnu::visibility("default")]] bool workout();
