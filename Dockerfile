# The Wechaty gateway, for the compose profile of that name.
FROM node:20-bookworm-slim AS wechaty
WORKDIR /opt/gateway
COPY kairos/channels/wechaty/node ./
RUN npm install --ignore-scripts --no-package-lock --no-audit --no-fund \
    && npm cache clean --force \
    && install -d -o node -g node -m 700 /login
USER node
ENV GATEWAY_ENDPOINT=0.0.0.0:8788 GATEWAY_LOGIN=/login/wechaty.memory-card.json
CMD ["node", "gateway.cjs"]

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY kairos kairos
RUN python -m venv /opt/kairos \
    && /opt/kairos/bin/pip install --no-cache-dir -c constraints.txt ".[wechaty,mcp]"

FROM python:3.11-slim-bookworm AS kairos
# The font that a claim's printout embeds.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 1000 --create-home kairos && install -d -o kairos -g kairos -m 700 /data
COPY --from=build /opt/kairos /opt/kairos
USER kairos
WORKDIR /data
# The page listens on the container's own network; the host decides where it is published.
ENV PATH=/opt/kairos/bin:$PATH KAIROS_HOME=/data KAIROS_WEB__HOST=0.0.0.0 TZ=Asia/Shanghai PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8642
HEALTHCHECK --interval=60s --timeout=10s --start-period=60s CMD ["kairos", "health"]
ENTRYPOINT ["kairos"]
CMD ["run"]
