#!/bin/bash
# Builds the action's own eksplain, or prints the digest that the build is cached under.
set -euo pipefail
# Away from the checkout, whose Cargo and rustup settings a pull request could change.
cd "$GITHUB_ACTION_PATH"

case "$1" in
digest)
    digest=$(find Cargo.toml Cargo.lock crates docs/rules -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
    echo "digest=$digest"
    ;;
install)
    toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    rustup toolchain install "$toolchain" --profile minimal --no-self-update
    # `check` needs neither the AWS nor the Kubernetes client, which take most of the build.
    cargo "+$toolchain" install --locked --no-default-features --path crates/eksplain --root "$RUNNER_TEMP/eksplain"
    ;;
esac
