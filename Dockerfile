# Any Debian image will do whose Node and git are as new as docs/setup.md asks.
ARG BASE=docker.io/library/node:26-trixie-slim

FROM ${BASE} AS build
WORKDIR /opt/oompa
COPY package.json package-lock.json .npmrc ./
# The build script has no sources yet, and Claude Code runs without its install script.
RUN npm ci --ignore-scripts
COPY tsconfig.json app.yml oompa.schema.json ./
COPY src src
# The agent's uids must be able to run Claude Code, whatever the checkout's umask was.
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts \
  && rm -r src tsconfig.json \
  && chmod -R a+rX . \
  && chmod +x dist/cli/main.js

FROM ${BASE}
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates curl git nftables tini util-linux \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/oompa /opt/oompa
# Only root can pass through /etc/oompa, so a secret mounted below it is closed whatever its own mode.
RUN ln -s /opt/oompa/dist/cli/main.js /usr/local/bin/oompa \
  && install -d -m 700 /etc/oompa /etc/oompa/secrets \
  && install -d -m 711 /var/lib/oompa

# Docker denies the namespaces that bubblewrap needs. So the worker is root, and each job gets a uid.
ENV OOMPA_ISOLATION=user \
  OOMPA_CLONE_DIR=/var/lib/oompa/work \
  OOMPA_STATE_PATH=/var/lib/oompa/state.json
VOLUME /var/lib/oompa
WORKDIR /etc/oompa/secrets

HEALTHCHECK --interval=1m --timeout=10s --start-period=1m CMD ["oompa", "status", "--health"]
ENTRYPOINT ["tini", "-s", "--", "oompa"]
CMD ["run"]
