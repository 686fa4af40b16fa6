# Settings for openperouter/openperouter. Copy this file to .github/oompa.yml there.
# The host needs the Go version that go.mod names, and make.

# The project wants pull requests and comments to come from people. Oompa pushes a branch and
# posts nothing; a maintainer takes the work over with `oompa adopt`.
publish: handoff

instructions: |
  There is no Docker here, so `make lint`, `make test` and the end-to-end tests cannot run.
  Test with `go test -short`, and say what you could not run.
  CI fails on any diff that `make generate-all-ci`, `make fix` or `make fmt` leaves. Run the last
  two after every change, and the first after one to api/, config/, operator/ or a kubebuilder
  marker. Commit what they write.
  A feature needs a change under website/.

setup:
  - go mod download
  - cd e2etests && go mod download

verify:
  - go vet ./...
  # A module of its own, whose tests need a cluster.
  - cd e2etests && go vet ./...
  # Without -short, internal/frr needs Docker. The two packages that are left out need envtest's programs.
  - go test -short $(go list ./... | grep -vE '/(operator/internal|examplesvalidation)$')
