# Oompa's image with a Go project's toolchain. docs/operating.md says how to build it.
ARG OOMPA=oompa
ARG GO=docker.io/library/golang:1

FROM ${GO} AS go

FROM ${OOMPA}
# gcc and the C headers are for cgo and `go test -race`.
RUN apt-get update \
  && apt-get install -y --no-install-recommends gcc libc6-dev make \
  && rm -rf /var/lib/apt/lists/*
COPY --from=go /usr/local/go /usr/local/go
# Jobs get the worker's PATH, and none of its other variables.
ENV PATH=/usr/local/go/bin:$PATH
