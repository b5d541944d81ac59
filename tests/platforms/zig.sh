#!/bin/sh
# Runs zig. Meson 1.0 does not know the name that Zig gives its linker, so that question goes to the
# LLD inside it.
case " $* " in
  *" -Wl,--version "*) exec zig ld.lld --version ;;
esac
exec zig "$@"
