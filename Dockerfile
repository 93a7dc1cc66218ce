# Two images: `service` for the API and the summarizer, and `runner`, which adds git and the agents.
FROM node:22-bookworm-slim AS build
WORKDIR /opt/debrief
COPY . .
RUN node scripts/bootstrap.js && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim AS service
ENV NODE_ENV=production
COPY --from=build /opt/debrief/package.json /opt/debrief/
COPY --from=build /opt/debrief/node_modules /opt/debrief/node_modules
COPY --from=build /opt/debrief/bin /opt/debrief/bin
COPY --from=build /opt/debrief/dist /opt/debrief/dist
RUN ln -s /opt/debrief/bin/debrief.js /usr/local/bin/debrief
USER node
WORKDIR /home/node
CMD ["debrief", "api"]

FROM service AS runner
USER root
# Add here whatever your repositories need to build and test.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git git-lfs openssh-client procps ripgrep \
  && rm -rf /var/lib/apt/lists/*
# The versions that the tests run.
COPY test/agent-clis/package.json test/agent-clis/package-lock.json /opt/agents/
RUN npm ci --prefix /opt/agents --include=dev && npm cache clean --force
ENV PATH=/opt/agents/node_modules/.bin:$PATH
USER node
CMD ["debrief", "runner"]
