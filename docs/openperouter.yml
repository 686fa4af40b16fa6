# Settings for openperouter/openperouter. Copy this file to .github/oompa.yml there.

# The project wants pull requests and comments to come from people. Oompa pushes a branch and
# posts nothing; a maintainer takes the work over with `oompa adopt`.
publish: handoff

instructions: |
  There is no Docker here, so `make lint`, `make test` and the end-to-end tests cannot run.
  Use `go vet` and `go test` on the packages that you change, and say what you could not run.
  After a change under api/, run `make generate manifests` and commit what it writes.

setup:
  - go mod download

# `make lint` and `make test` need Docker. The tests under e2etests need a cluster.
verify:
  - go build ./...
  - go vet ./...
  - go test $(go list ./... | grep -v e2etest)
