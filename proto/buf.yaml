version: v2
modules:
  # A supervisor only ever speaks to its own workers, so their protocol may change.
  - path: .
    excludes: [stell/worker]
breaking:
  use: [PACKAGE]
