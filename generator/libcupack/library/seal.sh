#!/bin/sh
# Usage: seal.sh OBJECT RESULT COMPILER...
# Copies the object with every symbol but cupack_* made local. The compiler says which binutils to use.
set -eu
object=$1 result=$2
shift 2
nm=$("$@" -print-prog-name=nm)
objcopy=$("$@" -print-prog-name=objcopy)

# GCC makes the statics of inline functions "unique". objcopy can make those weak, and only then
# local. The list starts with a comment, since objcopy refuses an empty one.
"$nm" --portability "$object" >"$result.symbols"
sed -n -e '1i #' -e 's/ u .*//p' "$result.symbols" >"$result.unique"
"$objcopy" --weaken-symbols="$result.unique" "$object" "$result"
"$objcopy" --wildcard --keep-global-symbol='cupack_*' "$result"
rm "$result.symbols" "$result.unique"
