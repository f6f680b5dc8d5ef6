#!/bin/bash
# Packs a built eksplain with its licence, man page and completions: pack.sh BINARY TARGET OUT
set -euo pipefail

binary=$1 target=$2 out=$3
name="eksplain-$("$binary" --version | cut -d ' ' -f 2 | tr -d '\r')-$target"
mkdir -p "$out/$name/completions"
cp "$binary" LICENSE README.md "$out/$name"
"$binary" man > "$out/$name/eksplain.1"
"$binary" completions bash > "$out/$name/completions/eksplain.bash"
"$binary" completions fish > "$out/$name/completions/eksplain.fish"
"$binary" completions powershell > "$out/$name/completions/eksplain.ps1"
"$binary" completions zsh > "$out/$name/completions/_eksplain"

cd "$out"
case "$target" in
*windows*) python -m zipfile --create "$name.zip" "$name" ;;
*) tar -czf "$name.tar.gz" "$name" ;;
esac
rm -r "$name"
